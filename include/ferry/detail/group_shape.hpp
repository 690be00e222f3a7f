#pragma once

// All that ferry::item needs. It is apart since every file of kernel source in plain C++ includes it.

#include <cstdint>

namespace ferry::detail {

/// A checked grid. Missing dimensions have one item.
struct group_shape {
  std::uint64_t items[3] = {1, 1, 1};
  std::uint64_t group[3] = {1, 1, 1};
  std::uint64_t offset[3] = {0, 0, 0};
  std::uint64_t local_bytes = 0;
};

/// Takes turns among the items of a group on a host thread.
class group_scheduler;

/// A device's copy has its barrier here.
void wait_at_barrier(group_scheduler* scheduler);

template <class T>
using same_type = T;

}  // namespace ferry::detail
