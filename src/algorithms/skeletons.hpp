#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>

#include "runtime/kernel_source.hpp"

namespace ferry::algorithms {

runtime::skeleton for_each_skeleton(const module::module& code, std::size_t rank, const runtime::device_info& device);
runtime::skeleton groups_skeleton(const module::module& code, std::size_t rank, const runtime::device_info& device);
runtime::skeleton reduce_skeleton(const module::module& code, std::size_t rank, const runtime::device_info& device);

// Within one launch offsets fit 32 bits, and the grid fits CUDA's limits.
inline constexpr std::uint64_t most_items_across = std::uint64_t{1} << 30;
inline constexpr std::uint64_t most_groups_down = 65535;

inline std::uint64_t divide_up(std::uint64_t count, std::uint64_t size) { return (count + size - 1) / size; }

inline unsigned usual_group(const runtime::device_info& device) {
  return device.is_gpu ? std::min(256U, std::bit_floor(device.largest_group)) : 1;
}

}  // namespace ferry::algorithms
