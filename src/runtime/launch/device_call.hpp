#pragma once

// The steps that take a bound call through a device.

#include <optional>
#include <vector>

#include "runtime/devices/kernel_report.hpp"
#include "runtime/launch/guard_plan.hpp"
#include "runtime/transfers/call_data.hpp"

namespace ferry::runtime {

struct call_options {
  bool returns_value = false;   ///< the caller will wait for a result, so the call is not queued
  bool may_stream = false;      ///< its launches are made from for_each_chunk
  bool checks_indices = false;  ///< whatever the settings say, and with no copy for undoing
  std::span<const local_argument> locals = {};
  /// May give a program to run in place of the skeleton's, and then changes the guards to suit it.
  std::function<const built_program*(guard_plan&)> choose_program = {};
};

/// A call's kernels and their arguments, as the driver of a skeleton sees them.
class device_call {
 public:
  device_call(const bound_call& loop, device_state& device, const built_program& program, const guard_plan& plan,
              std::span<const local_argument> locals, call_data& data);

  const module::module& code() const { return loop_.code(); }
  /// The device as the skeleton's maker saw it, which is what a launch's shape must follow.
  const device_info& limits() const { return program_.narrowed ? *program_.narrowed : device_.info(); }
  unsigned largest_group(std::size_t kernel) const { return program_.kernels[kernel]->largest_group(); }
  /// The most iterations that one launch should have. for_each_chunk keeps to it.
  std::uint64_t slice() const { return plan_.slice; }
  buffer_arguments arguments() { return {memory_, std::span(values_).subspan(value_layout::shifts)}; }
  /// How far a buffer's source lies from the start of its memory on the device.
  std::int64_t shift_of(std::size_t buffer) const {
    return static_cast<std::int64_t>(values_[value_layout::shifts + buffer]);
  }

  /// Those of the guards, if there are any, and then the skeleton's own buffers, in their order.
  void add_own_buffer(memory_handle memory) { memory_.push_back(memory); }
  void for_each_chunk(const std::function<void(const chunk&)>& launch);
  void launch(std::size_t kernel, const launch_shape& shape, const own_values& own, std::uint64_t iterations);

 private:
  const std::vector<memory_handle>& addresses();

  const bound_call& loop_;
  device_state& device_;
  const built_program& program_;
  const guard_plan& plan_;
  call_data& data_;
  std::vector<memory_handle> memory_;
  std::vector<memory_handle> addresses_;  ///< the same with the shifts added
  std::vector<std::uint64_t> values_;
};

/// Merges, builds and uploads, has `launch` start the kernels, and downloads. None of the user's data changes before
/// the first launch. Throws what the body failed with, unless the work stays queued.
void run_on_device(bound_call& loop, device_state& device, skeleton_maker make, const call_options& options,
                   const std::function<void(device_call&)>& launch);

}  // namespace ferry::runtime
