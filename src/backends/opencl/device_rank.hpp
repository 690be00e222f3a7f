#pragma once

// Guesses from what drivers say which OpenCL device is the fastest.

#include <cstdint>
#include <tuple>

namespace ferry::runtime {

struct device_build {
  bool is_gpu;
  bool has_own_memory;
  std::uint32_t vendor;  ///< as PCI numbers it
  std::uint32_t compute_units;
  std::uint32_t megahertz;
};

/// Higher is better. A compute unit is a multiprocessor to NVIDIA and AMD, but only one vector unit to Intel.
inline std::tuple<bool, bool, std::uint64_t> rank_of(const device_build& device) {
  constexpr std::uint32_t nvidia = 0x10de;
  constexpr std::uint32_t amd = 0x1002;
  const std::uint64_t lanes = !device.is_gpu ? 1 : device.vendor == nvidia ? 128 : device.vendor == amd ? 64 : 8;
  return {device.is_gpu, device.is_gpu && device.has_own_memory, lanes * device.compute_units * device.megahertz};
}

}  // namespace ferry::runtime
