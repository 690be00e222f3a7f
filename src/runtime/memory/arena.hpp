#pragma once

// The device memory that holds linked data.

#include <atomic>
#include <cstdint>
#include <optional>

#include "runtime/devices/memory_pool.hpp"

namespace ferry::runtime {

/// One buffer that has the replicas of several blocks, since an OpenCL kernel cannot choose a buffer at run time. It
/// lasts while any of them is there, and the room of one that leaves is not used again.
class arena {
 public:
  /// A copy keeps this many of the low bits of its addresses.
  static constexpr std::int64_t alignment = 256;

  arena(memory_pool& pool, std::int64_t bytes, const label& purpose)
      : memory_(pool.allocate(bytes, purpose)), bytes_(bytes) {}

  memory_handle handle() const { return memory_.handle(); }
  static std::int64_t room_for(std::int64_t bytes) { return (bytes + 2 * alignment - 1) & -alignment; }

  /// The offset of that many bytes, a multiple of the alignment; nothing if they do not fit.
  std::optional<std::int64_t> take(std::int64_t bytes) {
    for (std::int64_t used = used_; used + bytes <= bytes_;) {
      if (used_.compare_exchange_weak(used, used + bytes)) return used;
    }
    return std::nullopt;
  }

 private:
  const device_buffer memory_;
  const std::int64_t bytes_;
  std::atomic<std::int64_t> used_ = alignment;  ///< an access that has failed may go to the start
};

}  // namespace ferry::runtime
