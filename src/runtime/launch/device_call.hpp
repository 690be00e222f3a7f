#pragma once

#include <optional>
#include <vector>

#include "runtime/devices/kernel_report.hpp"
#include "runtime/transfers/call_data.hpp"

namespace ferry::runtime {

struct loop_options {
  bool returns_value = false;  ///< the caller will wait for a result, so the call is not queued
  bool may_stream = false;     ///< its launches are made from for_each_chunk
  std::span<const local_argument> locals = {};
};

/// One call of a module. The constructor builds, allocates and uploads, and changes none of the user's data.
class device_call {
 public:
  device_call(bound_call& loop, device_state& device, skeleton_maker make, loop_options options = {});

  const module::module& code() const { return loop_.code(); }
  unsigned largest_group(std::size_t kernel) const { return program_->kernels[kernel]->largest_group(); }

  void add_own_buffer(memory_handle memory) { memory_.push_back(memory); }

  /// An own buffer that the skeleton reads and writes.
  memory_handle add_own_vector(storage& vector);
  void for_each_chunk(const std::function<void(const chunk&)>& launch) { data_.for_each_chunk(arguments(), launch); }
  void launch(std::size_t kernel, const launch_shape& shape, const own_values& own, std::uint64_t iterations);
  /// Brings host data up to date, and throws what the body failed with. Work on vectors alone stays queued.
  void finish();

 private:
  buffer_arguments arguments() { return {memory_, std::span(values_).subspan(value_layout::shifts)}; }
  std::string describe_place(const kernel_report::contents& found) const;
  [[noreturn]] void throw_late(const kernel_report::contents& found) const;

  device_state& device_;
  bound_call& loop_;
  const built_program* program_ = nullptr;
  std::span<const local_argument> locals_;
  std::vector<memory_handle> memory_;
  std::vector<std::uint64_t> values_;
  std::vector<storage*> own_vectors_;
  std::optional<kernel_report> own_report_;
  call_data data_;
};

}  // namespace ferry::runtime
