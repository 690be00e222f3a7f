#pragma once

// Gives the host groups of items with barriers and local memory, as a device has them.

#include <boost/context/fiber.hpp>
#include <cstddef>
#include <exception>
#include <ferry/detail/group_call.hpp>
#include <functional>
#include <vector>

#include "backends/host/stack_switch.hpp"

namespace ferry::detail {

/// Runs whole groups on one thread. Each item is a fiber, and a barrier hands the thread to the next.
class group_scheduler {
 public:
  group_scheduler(const group_shape& shape, std::function<void(host_item&)> body);

  /// `group` counts through the grid, first dimension fastest.
  void run(std::uint64_t group);
  void wait_at_barrier();

 private:
  struct running_item;

  void run_item(std::uint64_t group, std::uint64_t item);
  running_item start(std::uint64_t group, std::uint64_t item);
  /// Lets the item run to its next barrier or its end. Returns whether it is at a barrier.
  bool advance(running_item& item);

  const group_shape& shape_;
  const std::function<void(host_item&)> body_;
  std::vector<std::max_align_t> local_memory_;
  boost::context::fiber* way_back_ = nullptr;  ///< the running item's; null if it is no fiber
  std::exception_ptr failure_;
  stack_bounds own_stack_;
};

}  // namespace ferry::detail
