#include "heap/slabs.hpp"

#include <algorithm>
#include <bit>
#include <new>

namespace ferry::heap {
namespace {

constexpr word slots_in_slab(word units) { return slab_bytes * slot_reciprocals[units] >> 32; }

template <word Count>
struct bit_set {
  std::array<std::uint64_t, Count / 64> words{};

  /// It has the numbers below this.
  explicit bit_set(word count = 0) {
    std::fill_n(words.begin(), count / 64, ~std::uint64_t{0});
    if (count % 64 != 0) words[count / 64] = (std::uint64_t{1} << count % 64) - 1;
  }

  bool has(word number) const { return (words[number / 64] >> number % 64 & 1) != 0; }
  void flip(word number) { words[number / 64] ^= std::uint64_t{1} << number % 64; }

  /// There must be one.
  word lowest() const {
    word group = 0;
    while (words[group] == 0) ++group;
    return group * 64 + std::countr_zero(words[group]);
  }
};

}  // namespace

/// It is in its pool's list while it has both free and used slots.
struct slab {
  word begin;
  word free_count;
  bit_set<slots_in_slab(1)> free_slots{free_count};
  slab* previous = nullptr;
  slab* next = nullptr;

  /// The lowest come first, so a container that is built in order lies in order.
  std::size_t take(word units, std::span<void*> slots) {
    std::size_t count = 0;
    for (word group = 0; group < free_slots.words.size() && count < slots.size(); ++group) {
      std::uint64_t bits = free_slots.words[group];
      for (; bits != 0 && count < slots.size(); bits &= bits - 1) {
        slots[count++] = pointer_to(begin + (group * 64 + std::countr_zero(bits)) * slot_bytes(units));
      }
      free_slots.words[group] = bits;
    }
    free_count -= count;
    return count;
  }

  std::size_t give_back(word units, std::span<void* const> slots) {
    const word reciprocal = slot_reciprocals[units];
    const word capacity = slots_in_slab(units);
    const word first = begin;
    std::size_t count = 0;
    for (; count < slots.size() && address_of(slots[count]) - first < slab_bytes; ++count) {
      const word index = (address_of(slots[count]) - first) * reciprocal >> 32;
      if (index >= capacity || free_slots.has(index)) fail(freed_twice);
      free_slots.flip(index);
    }
    free_count += count;
    return count;
  }
};

namespace {

/// It follows a span, and is followed by a record for each slab.
struct slab_table {
  bit_set<largest_span / slab_bytes> empty;
  /// Those of the empty slabs that still have their marks and their memory.
  bit_set<largest_span / slab_bytes> idle{};
};

slab_table& table_of(span& home) { return *pointer_to<slab_table>(address_of(&home + 1)); }
slab* slabs_of(span& home) { return pointer_to<slab>(address_of(&table_of(home) + 1)); }
word slab_count(const span& home) { return (home.end - home.begin) / slab_bytes; }

word slab_header_bytes(word bytes) { return sizeof(span) + sizeof(slab_table) + bytes / slab_bytes * sizeof(slab); }

/// Zero units take the marks away.
void mark_slab(word begin, word units, owner whose) {
  for (word cell = 0; cell < slab_bytes / cell_bytes; ++cell) {
    const mark made{static_cast<std::uint8_t>(units), static_cast<std::uint8_t>(cell), 0, whose == owner::program};
    set_mark(begin + cell * cell_bytes, units != 0 ? made : mark{});
  }
}

void push_slab(slab*& list, slab& added) {
  added.previous = nullptr;
  added.next = list;
  if (list != nullptr) list->previous = &added;
  list = &added;
}

void unlink_slab(slab*& list, slab& removed) {
  (removed.previous != nullptr ? removed.previous->next : list) = removed.next;
  if (removed.next != nullptr) removed.next->previous = removed.previous;
}

/// Clears idle slabs from the end until the arena has only so many idle bytes, and passes on each run of them.
void clear_idle_slabs(span& home, word kept_bytes, void (*with_run)(word begin, word end)) {
  auto& idle = table_of(home).idle;
  word& idle_bytes = home.accounts->idle_bytes;
  for (word count = slab_count(home); count != 0 && idle_bytes > kept_bytes;) {
    const word end = count;
    for (; count != 0 && idle.has(count - 1) && idle_bytes > kept_bytes; idle_bytes -= slab_bytes) {
      idle.flip(--count);
      mark_slab(home.begin + count * slab_bytes, 0, {});
    }
    if (count == end) {
      --count;
    } else {
      with_run(home.begin + count * slab_bytes, home.begin + end * slab_bytes);
    }
  }
}

}  // namespace

/// The lowest of the oldest span, so that later spans can become empty.
slab* slab_pool::open_slab(span_accounts& accounts, owner whose, word units) {
  span* home = first_with_room_ != nullptr ? first_with_room_ : spans_.first();
  while (home != nullptr && home->used_bytes == home->end - home->begin) home = home->next;
  if (home == nullptr) {
    home = spans_.grow(accounts, whose, smallest_large, slab_header_bytes);
    if (home == nullptr) return nullptr;
    new (&table_of(*home)) slab_table{decltype(slab_table::empty)(slab_count(*home))};
  }
  first_with_room_ = home;

  slab_table& table = table_of(*home);
  const word index = table.empty.lowest();
  slab* opened = new (slabs_of(*home) + index) slab{home->begin + index * slab_bytes, slots_in_slab(units)};
  table.empty.flip(index);
  if (table.idle.has(index)) {
    table.idle.flip(index);
    accounts.idle_bytes -= slab_bytes;
  } else {
    mark_slab(opened->begin, units, whose);
    accounts.wanted_bytes += slab_bytes;
  }
  home->note_taken(slab_bytes);
  push_slab(partly_used_, *opened);
  return opened;
}

std::size_t slab_pool::take(span_accounts& accounts, owner whose, word units, std::span<void*> slots) {
  slab* from = partly_used_ != nullptr ? partly_used_ : open_slab(accounts, whose, units);
  if (from == nullptr) return 0;
  const std::size_t count = from->take(units, slots);
  if (from->free_count == 0) unlink_slab(partly_used_, *from);
  return count;
}

std::size_t slab_pool::give_back(span& home, word units, std::span<void* const> slots) {
  const word index = (address_of(slots.front()) - home.begin) / slab_bytes;
  slab& to = slabs_of(home)[index];
  if (to.free_count == 0) push_slab(partly_used_, to);
  const std::size_t count = to.give_back(units, slots);
  if (to.free_count != slots_in_slab(units)) return count;

  unlink_slab(partly_used_, to);
  table_of(home).empty.flip(index);
  table_of(home).idle.flip(index);
  home.accounts->idle_bytes += slab_bytes;
  first_with_room_ = nullptr;
  if (home.note_given_back(slab_bytes)) retire(home);
  return count;
}

void slab_pool::retire(span& empty) {
  clear_idle_slabs(empty, 0, [](word, word) {});
  spans_.retire(empty);
  first_with_room_ = nullptr;
}

void slab_pool::trim(word kept_bytes) {
  for (span *each = spans_.last(), *earlier = nullptr; each != nullptr; each = earlier) {
    earlier = each->previous;
    const bool is_spare = each->used_bytes == 0 && (kept_bytes == 0 || each->accounts->idle_bytes > kept_bytes);
    is_spare ? retire(*each) : clear_idle_slabs(*each, kept_bytes, purge);
  }
}

}  // namespace ferry::heap
