#include "runtime/device_loop.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <ferry/error.hpp>

#include "runtime/device.hpp"
#include "runtime/process.hpp"
#include "runtime/registry.hpp"
#include "runtime/storage.hpp"

namespace ferry::runtime {

device_state& choose_device(const detail::loop_call& call) {
  // host_only overrides a default, as an argument would.
  if (call.host_only && call.target == nullptr) return host_device();
  device_state* named = named_device(call.target);
  if (named == nullptr) {
    if (call.image == nullptr) return host_device();
    device_state& best = automatic_device();
    return best.info().has_fp64 || loaded_loop::of(call).code().fp64_site == module::none ? best : host_device();
  }
  if (named->is_host()) return *named;
  if (is_forked()) throw_forked(named->id());
  if (call.host_only) {
    throw argument_error(fmt::format("{}a host_only body was sent to {}; pass no device, or remove ferry::host_only",
                                     prefix(label_of(call.where)), named->id()));
  }
  if (call.image == nullptr) {
    throw build_error(
        fmt::format("{}{} was asked for, but this file was compiled without Ferry's plugin, so its loops "
                    "run only on the host; build it with `ferry c++`, or with ferry_target() in CMake",
                    prefix(label_of(call.where)), named->id()));
  }
  return *named;
}

device_loop::device_loop(const detail::loop_call& call, device_state& device, skeleton_maker make, bool returns_value)
    : device_(device), loop_(loaded_loop::of(call)), data_(code(), call, device) {
  check_hazards(code(), data_.bound(), call);
  program_ = &loop_.program_for(device, data_.are_apart(), make, call);

  const value_layout layout(code());
  values_.resize(layout.size);
  values_[value_layout::first_failure] = program_->first_failure;
  std::ranges::copy(data_.bound().scalars(), values_.data() + layout.scalars);
  memory_.resize(code().buffers.size());

  const bool is_queued = !data_.has_host_data() && !returns_value;
  if (!is_queued) device.throw_queued_failure();  // before this loop spreads what that one left
  if (!code().failures.empty()) {
    // A flag of its own, so that the failure reaches this caller and not another thread.
    memory_.push_back(is_queued ? device.queued_failure_flag()
                                : own_failure_.emplace(device.driver(), device.pool()).handle());
  }
  data_.place(memory_, std::span(values_).subspan(value_layout::shifts));
}

memory_handle device_loop::add_own_vector(storage& vector) {
  vector.before_write();
  add_own_buffer(vector.place_on(device_, {"ferry::vector"}, [] { return false; }));
  own_vectors_.push_back(&vector);
  return memory_.back();
}

void device_loop::launch(std::size_t kernel, const launch_shape& shape, const std::array<std::uint64_t, 6>& own_values,
                         std::uint64_t iterations) {
  std::ranges::copy(own_values, values_.data() + value_layout::own);
  data_.launch(iterations, [&] { program_->kernels[kernel]->launch(shape, memory_, values_); });
}

void device_loop::finish() {
  for (storage* vector : own_vectors_) vector->note_use(device_, true);
  if (!code().failures.empty() && !own_failure_) device_.expect_queued_failure();
  data_.finish(own_failure_ ? &*own_failure_ : nullptr);
}

}  // namespace ferry::runtime
