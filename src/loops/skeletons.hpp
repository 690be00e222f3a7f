#pragma once

// The skeletons of loops, and what the makers of all skeletons share.

#include <algorithm>
#include <bit>
#include <cstdint>

#include "runtime/call/loaded_module.hpp"
#include "runtime/kernels/device_text.hpp"

namespace ferry::loops {

runtime::skeleton for_each_skeleton(const module::module& code, std::size_t rank, const runtime::device_info& device);
runtime::skeleton groups_skeleton(const module::module& code, std::size_t rank, const runtime::device_info& device);
runtime::skeleton reduce_skeleton(const module::module& code, std::size_t rank, const runtime::device_info& device);

/// A struct of `word`s that stands for a type of the user's.
std::string declare_bytes(std::string_view name, std::int64_t size, std::int64_t alignment);

/// A macro for each, with its name in capitals.
std::string define(const std::map<std::string, std::int64_t>& settings);

// Within one launch offsets fit 32 bits, and the grid fits CUDA's limits.
inline constexpr std::uint64_t most_items_across = std::uint64_t{1} << 30;
inline constexpr std::uint64_t most_groups_down = 65535;

inline std::uint64_t divide_up(std::uint64_t count, std::uint64_t size) { return (count + size - 1) / size; }

/// The skeletons' tiles need the local memory that OpenCL's full profile promises. Without it they take the CPU's
/// shape.
inline bool has_room_for_tiles(const runtime::device_info& device) {
  return device.is_gpu && device.local_memory >= 32768;
}

inline unsigned usual_group(const runtime::device_info& device) {
  return device.is_gpu ? std::min(256U, std::bit_floor(device.largest_group)) : 1;
}

}  // namespace ferry::loops
