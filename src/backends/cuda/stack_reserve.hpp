#pragma once

// Gives back the memory that the driver sets aside for kernels with large local arrays.

#include <atomic>
#include <cstddef>
#include <mutex>

namespace ferry::runtime::cuda {

/// Before a launch the driver grows the stack of every thread that the GPU could hold, however few the launch has, and
/// never shrinks them. This notes the size from before, so that it can be restored. The context must be current.
class stack_reserve {
 public:
  /// `threads` is the most that the GPU holds at once.
  stack_reserve(std::size_t threads, std::size_t device_memory) : threads_(threads), device_memory_(device_memory) {}

  /// Whether a kernel with this much in each thread takes an eighth of the device.
  bool is_large(std::size_t local_bytes) const { return local_bytes * threads_ >= device_memory_ / 8; }
  /// Before the launch of such a kernel.
  void expect_growth();
  bool has_grown() const { return has_grown_; }
  /// To grow again is slow, so a loop that repeats keeps its stacks for some seconds at a time.
  bool is_due() const;
  void shrink();

 private:
  const std::size_t threads_;
  const std::size_t device_memory_;
  std::mutex mutex_;
  std::size_t size_before_ = 0;
  std::atomic<bool> has_grown_ = false;
  std::atomic<double> next_shrink_ = 0;
};

}  // namespace ferry::runtime::cuda
