#pragma once

// Decides when recorded code is interpreted, and runs it on the device's memory.

#include <atomic>
#include <span>

#include "recorder/interpreter.hpp"
#include "runtime/devices/device_state.hpp"

namespace ferry::recorder {

/// Only for small work on a device that is the host's own cores and memory.
bool may_interpret(runtime::device_state& device, const detail::index_box& box,
                   std::span<const recorded_buffer> buffers);

/// A tape is interpreted until that has cost about as much as to load its kernel from the cache. No result may depend
/// on when that is. So a tape whose kernel could round differently is interpreted for the smallest arrays, and only for
/// those.
class interpreted_code {
 public:
  interpreted_code(const tape& steps, const detail::loop_traits& traits) : code_(steps, traits) {}

  /// False, with nothing done, if the kernel is to run.
  bool run_if_cheaper(runtime::device_state& device, const detail::index_box& box,
                      std::span<const std::uint64_t> parameters, std::span<const recorded_buffer> buffers);

 private:
  bool is_cheaper(const runtime::device_state& device, std::uint64_t items,
                  std::span<const recorded_buffer> buffers) const;

  const interpreter code_;
  std::atomic<std::uint64_t> spent_ = 0;
};

}  // namespace ferry::recorder
