#include "heap/gaps.hpp"

#include <algorithm>
#include <bit>
#include <cerrno>
#include <new>

#include "heap/chunks.hpp"
#include "heap/glibc.hpp"

namespace ferry::heap {

/// The cells of its first and last bytes point to it. A block is longer than a cell, so no other gap has those.
struct gap {
  span* home;
  word begin;
  word end;
  /// About how many of its bytes have memory behind them.
  word idle_bytes = 0;
  gap* previous = nullptr;
  gap* next = nullptr;
};

namespace {

constexpr word smallest_room = room_for(most_slot_units + 1);
/// A narrower gap is likely to be filled again soon, and so does not count as idle.
constexpr word narrowest_idle = 4 * smallest_large;

word counted_idle_bytes(const gap& each) { return each.end - each.begin >= narrowest_idle ? each.idle_bytes : 0; }

word bin_of(word bytes) { return class_of(bytes / 16) - 1; }

gap*& gap_in_cell(word address) { return tables_at(address)->gaps[address % region_bytes / cell_bytes]; }

gap* gap_ending_at(const span& home, word address) {
  gap* found = address != home.begin ? gap_in_cell(address - 1) : nullptr;
  return found != nullptr && found->end == address ? found : nullptr;
}

gap* gap_starting_at(const span& home, word address) {
  gap* found = address != home.end ? gap_in_cell(address) : nullptr;
  return found != nullptr && found->begin == address ? found : nullptr;
}

/// Null if there is no memory.
gap* make_gap(const gap& value) {
  const int error = errno;
  void* memory = glibc::allocate(sizeof(gap));
  errno = error;
  return memory != nullptr ? new (memory) gap(value) : nullptr;
}

}  // namespace

void gap_pool::enter(gap& added) {
  gap_in_cell(added.begin) = gap_in_cell(added.end - 1) = &added;
  if (added.end - added.begin < smallest_room) return;
  const word bin = bin_of(added.end - added.begin);
  added.previous = nullptr;
  added.next = bins_[bin];
  if (added.next != nullptr) added.next->previous = &added;
  bins_[bin] = &added;
  filled_bins_[bin / 64] |= std::uint64_t{1} << bin % 64;
  added.home->accounts->idle_bytes += counted_idle_bytes(added);
}

void gap_pool::remove(gap& removed) {
  gap_in_cell(removed.begin) = gap_in_cell(removed.end - 1) = nullptr;
  if (removed.end - removed.begin < smallest_room) return;
  const word bin = bin_of(removed.end - removed.begin);
  (removed.previous != nullptr ? removed.previous->next : bins_[bin]) = removed.next;
  if (removed.next != nullptr) removed.next->previous = removed.previous;
  if (bins_[bin] == nullptr) filled_bins_[bin / 64] &= ~(std::uint64_t{1} << bin % 64);
  removed.home->accounts->idle_bytes -= counted_idle_bytes(removed);
}

gap* gap_pool::find_gap(word bytes) const {
  const word least = class_of(bytes / 16 - 1);
  for (word group = least / 64; group < filled_bins_.size(); ++group) {
    const std::uint64_t bits = filled_bins_[group] & ~std::uint64_t{0} << (group == least / 64 ? least % 64 : 0);
    if (bits != 0) return bins_[group * 64 + std::countr_zero(bits)];
  }
  return nullptr;
}

void gap_pool::cut_front(gap& from, word end) {
  remove(from);
  const word reused = std::min(from.idle_bytes, end - from.begin);
  from.home->accounts->wanted_bytes += end - from.begin - reused;
  from.idle_bytes -= reused;
  from.begin = end;
  from.begin != from.end ? enter(from) : glibc::release(&from);
}

word gap_pool::take(span_accounts& accounts, owner whose, word bytes, word alignment) {
  const word needed = bytes + alignment - glibc::alignment;
  gap* from = find_gap(needed);
  if (from == nullptr) {
    span* added = spans_.grow(accounts, whose, std::max(needed, 2 * smallest_large), [](word) { return sizeof(span); });
    if (added == nullptr) return 0;
    from = make_gap({added, added->begin, added->end});
    if (from == nullptr) {
      spans_.retire(*added);
      return 0;
    }
    enter(*from);
  }

  const word begin = round_up(from->begin, alignment);
  gap* lead = begin != from->begin ? make_gap({from->home, from->begin, begin}) : nullptr;
  if (begin != from->begin && lead == nullptr) return 0;
  from->home->note_taken(bytes);
  cut_front(*from, begin + bytes);
  if (lead != nullptr) enter(*lead);
  return begin;
}

void gap_pool::give_back(span& home, word begin, word bytes) {
  gap joined{&home, begin, begin + bytes, bytes};
  gap* reused = nullptr;
  for (gap* beside : {gap_ending_at(home, begin), gap_starting_at(home, begin + bytes)}) {
    if (beside == nullptr) continue;
    remove(*beside);
    joined.begin = std::min(joined.begin, beside->begin);
    joined.end = std::max(joined.end, beside->end);
    joined.idle_bytes += beside->idle_bytes;
    if (reused != nullptr) glibc::release(reused);
    reused = beside;
  }
  gap* made = reused != nullptr ? &(*reused = joined) : make_gap(joined);
  if (made == nullptr) return;  // The room stays in use, since free cannot fail.
  enter(*made);
  if (home.note_given_back(bytes)) retire(home);
}

bool gap_pool::resize(span& home, word begin, word old_bytes, word bytes) {
  if (bytes < old_bytes) {
    give_back(home, begin + bytes, old_bytes - bytes);
    return true;
  }
  gap* after = gap_starting_at(home, begin + old_bytes);
  if (after == nullptr || after->end < begin + bytes) return false;
  home.note_taken(bytes - old_bytes);
  cut_front(*after, begin + bytes);
  return true;
}

void gap_pool::retire(span& empty) {
  gap* whole = gap_in_cell(empty.begin);
  remove(*whole);
  glibc::release(whole);
  spans_.retire(empty);
}

void gap_pool::trim(word kept_bytes) {
  const auto has_too_much = [&](const span& home) { return kept_bytes == 0 || home.accounts->idle_bytes > kept_bytes; };
  for (span *each = spans_.last(), *earlier = nullptr; each != nullptr; each = earlier) {
    earlier = each->previous;
    if (each->used_bytes == 0 && has_too_much(*each)) retire(*each);
  }
  for (word bin = bin_count; bin-- > bin_of(kept_bytes == 0 ? page_bytes() : narrowest_idle);) {
    for (gap* each = bins_[bin]; each != nullptr && has_too_much(*each->home); each = each->next) {
      if ((kept_bytes == 0 ? each->idle_bytes : counted_idle_bytes(*each)) == 0) continue;
      purge(each->begin, each->end);
      each->home->accounts->idle_bytes -= counted_idle_bytes(*each);
      each->idle_bytes = 0;
    }
  }
}

}  // namespace ferry::heap
