#pragma once

// Counts the copies, launches and builds that the process has made.

#include <cstdint>

#include <ferry/detail/standard_library.hpp>

namespace ferry {

/// Totals for the process. Bytes count buffers, not values passed as kernel parameters.
struct statistics {
  std::uint64_t bytes_to_device = 0;
  std::uint64_t bytes_to_host = 0;
  std::uint64_t bytes_between_devices = 0;
  std::uint64_t launches = 0;  ///< kernels started on OpenCL or CUDA
  std::uint64_t builds = 0;    ///< kernels compiled because the disk cache lacked them
  std::uint64_t replays = 0;   ///< those of the launches that went to CUDA as part of a graph

  /// What happened between two calls of stats().
  friend statistics operator-(const statistics& later, const statistics& earlier) {
    return {later.bytes_to_device - earlier.bytes_to_device,
            later.bytes_to_host - earlier.bytes_to_host,
            later.bytes_between_devices - earlier.bytes_between_devices,
            later.launches - earlier.launches,
            later.builds - earlier.builds,
            later.replays - earlier.replays};
  }
};

statistics stats();

}  // namespace ferry
