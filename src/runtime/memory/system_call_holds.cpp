#include "runtime/memory/system_call_holds.hpp"

#include <algorithm>
#include <array>
#include <atomic>

#include "runtime/memory/block_map.hpp"
#include "runtime/memory/host_faults.hpp"
#include "support/os/signals.hpp"

namespace ferry::runtime {
namespace {

/// A holder fills it in before it takes a block's lock, and a reader has that lock. So a torn range is never missed.
struct held_range {
  std::atomic<std::int64_t> begin = 0;
  std::atomic<std::int64_t> end = 0;  ///< zero while it is free
};

std::array<held_range, 64> held_ranges;
std::atomic<int> ranges_in_use = 0;
/// These found no free place, and so hold all memory.
std::atomic<int> unlisted_holds = 0;

void* list_hold(byte_range addresses) {
  for (held_range& each : held_ranges) {
    if (std::int64_t free = 0; each.end.compare_exchange_strong(free, addresses.end)) {
      each.begin = addresses.begin;
      ++ranges_in_use;
      return &each;
    }
  }
  ++unlisted_holds;
  return &unlisted_holds;
}

bool is_open(byte_range addresses, bool writes) {
  while (const block_ptr each = first_block_overlapping(addresses)) {
    const std::scoped_lock lock(*each);
    if (each->would_fault(addresses, writes)) return false;
    addresses.begin = each->pages().end;
  }
  return true;
}

}  // namespace

void* hold_for_system_call(const void* start, std::size_t bytes, bool writes) noexcept {
  constexpr std::size_t far = std::size_t{1} << 56;  // a caller may pass any size, and the sum must not wrap
  const byte_range addresses = addresses_of(start, std::min(bytes, far));
  if (first_block_overlapping(addresses) == nullptr) return nullptr;
  const runtime_scope scope;
  void* held = list_hold(addresses);
  if (!is_open(addresses, writes)) open_on_service_thread(addresses, writes);
  return held;
}

void end_system_call_hold(void* held) noexcept {
  if (held == &unlisted_holds) {
    --unlisted_holds;
  } else {
    --ranges_in_use;
    static_cast<held_range*>(held)->end = 0;
  }
}

bool is_held_for_system_call(byte_range addresses) noexcept {
  const auto overlaps = [&](const held_range& each) { return addresses.overlaps({each.begin, each.end}); };
  return unlisted_holds > 0 || (ranges_in_use > 0 && std::ranges::any_of(held_ranges, overlaps));
}

}  // namespace ferry::runtime
