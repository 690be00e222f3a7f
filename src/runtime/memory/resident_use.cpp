#include "runtime/memory/resident_use.hpp"

#include <cstring>

namespace ferry::runtime {

resident_use::~resident_use() {
  for (const auto& range : used_) range->end_use();
}

void resident_use::begin(const resident_ranges& ranges, bool writes, const label& what) {
  used_.reserve(used_.size() + ranges.size());
  for (const auto& range : ranges) {
    range->begin_use(writes, what);
    used_.push_back(range);
  }
}

storage* resident_use::find(byte_range addresses, bool writes, const label& what) {
  if (!resident_set::any_exists() || addresses.empty()) return nullptr;
  const resident_ranges ranges = resident_set::overlapping(addresses, what);
  if (ranges.size() == 1 && contains(ranges.front()->addresses(), addresses)) {
    begin(ranges, writes, what);
    return &ranges.front()->memory();
  }
  if (!ranges.empty()) bring_to_host(addresses, writes, what);
  return nullptr;
}

void resident_use::bring_to_host(byte_range addresses, bool writes, const label& what) {
  if (!resident_set::any_exists() || addresses.empty()) return;
  const resident_ranges ranges = resident_set::overlapping(addresses, what);
  begin(ranges, writes, what);
  for (const auto& range : ranges) range->memory().grant(writes ? detail::may_write : detail::may_read, what, true);
}

void resident_use::bring_all_to_host(const label& what) {
  if (!resident_set::any_exists()) return;
  const resident_ranges ranges = resident_set::all(what);
  begin(ranges, false, what);
  for (const auto& range : ranges) range->give_to_host();
}

void read_wherever(const std::byte* from, std::size_t bytes, void* to) {
  if (resident_set::any_exists()) {
    resident_use use;
    if (storage* holder = use.find(addresses_of(from, bytes), false, {}))
      return holder->read(from - static_cast<const std::byte*>(holder->host_data), bytes, to);
  }
  std::memcpy(to, from, bytes);
}

}  // namespace ferry::runtime
