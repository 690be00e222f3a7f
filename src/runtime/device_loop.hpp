#pragma once

#include <array>
#include <ferry/detail/loop_call.hpp>
#include <optional>
#include <vector>

#include "runtime/call_data.hpp"
#include "runtime/loaded_loop.hpp"

namespace ferry::runtime {

/// The device that a call runs on. Throws if one was asked for that it cannot use.
device_state& choose_device(const detail::loop_call& call);

/// One call of a module. The constructor builds, allocates and uploads, and changes none of the user's data.
class device_loop {
 public:
  /// `returns_value`: the caller will wait for a result, so the call is not queued.
  device_loop(const detail::loop_call& call, device_state& device, skeleton_maker make, bool returns_value);

  const module::module& code() const { return loop_.code(); }
  unsigned largest_group(std::size_t kernel) const { return program_->kernels[kernel]->largest_group(); }

  void add_own_buffer(memory_handle memory) { memory_.push_back(memory); }

  /// An own buffer that the skeleton reads and writes.
  memory_handle add_own_vector(storage& vector);
  void launch(std::size_t kernel, const launch_shape& shape, const std::array<std::uint64_t, 6>& own_values,
              std::uint64_t iterations);
  /// Brings host data up to date, and throws what the body failed with. Work on vectors alone stays queued.
  void finish();

 private:
  device_state& device_;
  loaded_loop& loop_;
  built_program* program_ = nullptr;
  std::vector<memory_handle> memory_;
  std::vector<std::uint64_t> values_;
  std::vector<storage*> own_vectors_;
  std::optional<failure_flag> own_failure_;
  call_data data_;
};

}  // namespace ferry::runtime
