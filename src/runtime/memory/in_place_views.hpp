#pragma once

// How devices that share the host's memory see a vector.

#include <vector>

#include "runtime/devices/device_state.hpp"
#include "support/range_set.hpp"

namespace ferry::runtime {

/// Buffers that wrap the host's copy, and so are current when it is. Their queued work may still touch it.
class in_place_views {
 public:
  explicit in_place_views(byte_range addresses) : addresses_(addresses) {}
  in_place_views(const in_place_views&) = delete;
  in_place_views& operator=(const in_place_views&) = delete;
  ~in_place_views() { drain(); }

  memory_handle on(device_state& device, const label& what);
  void note_use(device_state& device) { in_use_by_ = &device; }
  /// Waits until the host can see what kernels wrote, unless their device is `next`. Throws what they failed with.
  void settle(const device_state* next = nullptr);
  void drain() noexcept;

 private:
  const byte_range addresses_;
  std::vector<std::pair<device_state*, device_buffer>> views_;
  device_state* in_use_by_ = nullptr;
};

}  // namespace ferry::runtime
