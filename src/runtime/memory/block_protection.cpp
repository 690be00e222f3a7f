// How a block learns of the host's accesses: the protection of its pages, and what a fault brings.

#include <algorithm>
#include <ferry/error.hpp>

#include "runtime/memory/block.hpp"
#include "runtime/memory/host_faults.hpp"
#include "runtime/memory/laziness.hpp"
#include "runtime/memory/system_call_holds.hpp"

namespace ferry::runtime {
namespace {

std::atomic<std::uint64_t> changes_of_protection = 0;

}  // namespace

std::uint64_t protection_changes() noexcept { return changes_of_protection; }

void block::watch(bool can_protect) {
  if (is_watched_) return;
  if (!can_protect) give_to_host(pages_, true, {"ferry::vector"});
  is_watched_ = true;
  is_protected_ = can_protect;
  set_protection(on_devices().without(stale_), protection::read_only);
  set_protection(range_set(stale_), protection::closed);
}

bool block::may_keep() const {
  if (holds > 0) return false;
  if (!is_watched_) return true;
  if (!is_protected_ || is_laziness_suspended() || is_held_for_system_call(pages_)) return false;
  if (unwritable_.empty() && are_mappings_scarce()) return false;
  return allocation == nullptr || (allocation->holds == 0 && !allocation->has_escaped);
}

void block::stop_keeping() {
  stop_protecting();
  has_stopped_keeping_ = true;
}

bool block::start_protecting() {
  is_protected_ = is_watched_ && !has_stopped_keeping_;
  return is_protected_;
}

void block::stop_protecting() {
  give_to_host(pages_, true, {"for other code"});
  is_protected_ = false;
}

bool block::trap_writes() {
  if (!is_protected_ || !may_keep()) return false;
  set_protection(range_set(pages_).without(unwritable_), protection::read_only);
  return is_protected_;
}

bool block::watch_links(const range_set& pages) {
  if (!is_protected_ || !may_keep()) return false;
  with_links_.add(pages);
  set_protection(pages.without(unwritable_), protection::read_only);
  return is_protected_;
}

void block::note_change(byte_range pages) {
  if (!with_links_.overlaps(pages)) return;
  with_links_ = {};
  ++links_version_;
}

void block::unwatch() {
  stop_keeping();
  is_watched_ = false;
}

void block::trust_host() {
  note_change(pages_);
  for (replica& each : replicas_) each.current = {};
  stale_ = {};
  set_protection(range_set(unwritable_), protection::open);
}

void block::set_protection(const range_set& pages, protection wanted) {
  if (!is_protected_ || pages.empty()) return;
  if (wanted != protection::open && !serve_faults()) return give_up_protection();
  wanted == protection::open ? unwritable_.remove(pages) : unwritable_.add(pages);
  const bool is_done = std::ranges::all_of(pages, [&](byte_range each) { return protect(each, wanted); });
  ++changes_of_protection;
  if (!is_done) give_up_protection();
}

/// For when the system refuses more mappings. Opening all pages makes them one mapping again.
void block::give_up_protection() {
  is_protected_ = false;
  if (!protect(pages_, protection::open))
    throw device_error("the system refuses to open pages again; raise vm.max_map_count, or set FERRY_LAZY=0");
  unwritable_ = {};
  ++changes_of_protection;
  give_to_host(pages_, true, {"for the host"});
}

void block::fetch(byte_range pages, protection after, const label& what, tally counted) {
  if (!stale_.overlaps(pages)) return;  // an earlier part gave up protection, and so brought all
  const auto fill = [&](std::byte* start) { download(pages, start, what, counted); };
  if (!is_protected_) {
    fill(pointer_to(pages.begin));
  } else if (on_devices().overlaps(pages) ? refill(pages, after, fill) : protect(pages, after)) {
    if (after == protection::open) unwritable_.remove(pages);
    ++changes_of_protection;
  } else {
    return give_up_protection();
  }
  stale_.remove(pages);
}

/// A look at a few elements must stay cheap, and a pass over all must take few faults. So the window doubles while
/// faults follow each other, in either direction and for each of several threads. Scattered faults widen it slowly.
byte_range block::window_round(byte_range page, byte_range run) const {
  constexpr std::int64_t least = std::int64_t{16} << 10;
  constexpr std::int64_t huge_page = std::int64_t{2} << 20;
  constexpr std::int64_t scattered_share = 32;
  const auto rounded_out = [](byte_range pages, std::int64_t size) {
    return byte_range{pages.begin & -size, (pages.end + size - 1) & -size};
  };
  byte_range window = rounded_out(
      page,
      static_cast<std::int64_t>(std::bit_floor<std::uint64_t>(std::max(least, bytes_faulted_ / scattered_share))));
  // A pass is likely to go as far as the last one. It gets a little less, so that shorter ones come to show.
  const std::int64_t likely_rest = (bytes_faulted_before_ / 8 * 7 - bytes_faulted_) & -least;
  for (const byte_range& earlier : recent_windows_) {
    const std::int64_t size = std::max(2 * earlier.size(), likely_rest);
    if (page.begin >= earlier.end && page.begin < earlier.end + least)
      window = hull(window, {earlier.end, earlier.end + size});
    if (page.end <= earlier.begin && page.end > earlier.begin - least)
      window = hull(window, {earlier.begin - size, earlier.begin});
  }
  return intersection(window.size() >= huge_page ? rounded_out(window, huge_page) : window, run);
}

bool block::would_fault(byte_range wanted, bool writes) const {
  return is_protected_ && (writes ? unwritable_ : stale_).overlaps(wanted);
}

bool block::resolve_fault(std::int64_t address, bool writes) {
  const byte_range page = outer_pages({address, address + 1});
  const range_set& forbidden = writes ? unwritable_ : stale_;
  const auto run = std::ranges::find_if(forbidden, [&](byte_range each) { return each.overlaps(page); });
  if (!is_protected_ || run == forbidden.end()) return false;

  const bool opens_all = are_mappings_scarce();
  const byte_range window = opens_all ? pages_ : window_round(page, *run);
  if (writes || opens_all) before_unannounced_write();
  take(window, writes || opens_all);
  constexpr std::size_t most_remembered = 128;
  if (recent_windows_.size() == most_remembered) recent_windows_.erase(recent_windows_.begin());
  recent_windows_.push_back(window);
  bytes_faulted_ += window.size();
  return true;
}

void block::check_mapping_at(byte_range used) {
  if (owner_ != ownership::foreign) return;
  const range_set protected_pages = unwritable_.within(outer_pages(used));
  if (!protected_pages.empty() && is_writable(protected_pages.hull().begin)) check_mapping();
}

void block::check_mapping() {
  if (owner_ != ownership::foreign || unwritable_.empty()) return;
  const auto found = mappings_in(pages_);
  if (!found) return;
  range_set closed;
  range_set unwritable;
  for (const mapping& each : *found) {
    if (each.access == protection::closed) closed.add(each.addresses);
    if (each.access != protection::open && each.is_private_data) unwritable.add(each.addresses);
  }
  if (closed.contains(stale_) && unwritable.contains(unwritable_)) return;

  // An allocator may have given back only the end, and will use the rest again.
  for (const mapping& each : *found) {
    if (each.access != protection::open && each.is_private_data && unwritable_.contains(each.addresses))
      static_cast<void>(protect(each.addresses, protection::open));
  }
  is_protected_ = false;
  unwritable_ = {};
  trust_host();
}

}  // namespace ferry::runtime
