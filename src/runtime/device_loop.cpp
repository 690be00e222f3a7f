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
    : call_(call),
      device_(device),
      loop_(loaded_loop::of(call)),
      bound_(code(), call),
      host_data_(code(), bound_, call, device) {
  check_hazards(code(), bound_, call);
  program_ = &loop_.program_for(device, host_data_.are_apart() && vectors_are_apart(), make, call);

  const value_layout layout(code());
  values_.resize(layout.size);
  values_[value_layout::first_failure] = program_->first_failure;
  std::ranges::copy(bound_.scalars(), values_.data() + layout.scalars);
  memory_.resize(code().buffers.size());

  const bool is_queued = host_data_.empty() && !returns_value;
  if (!is_queued) device.throw_queued_failure();  // before this loop spreads what that one left
  if (!code().failures.empty()) {
    // A flag of its own, so that the failure reaches this caller and not another thread.
    memory_.push_back(is_queued ? device.queued_failure_flag()
                                : own_failure_.emplace(device.driver(), device.pool()).handle());
  }
  place_vectors();
  host_data_.upload(memory_, std::span(values_).subspan(value_layout::shifts));
}

device_loop::~device_loop() {
  if (is_running_) device_.drain();  // the kernel may be working on the caller's memory
}

bool device_loop::vectors_are_apart() const {
  for (const module::buffer& written : code().buffers) {
    const storage* vector = bound_[written.source].vector;
    if (written.use == module::role::read) continue;
    for (const module::buffer& other : code().buffers) {
      const storage* second = bound_[other.source].vector;
      if (&other == &written) continue;
      // Nothing is known of what lies under a view.
      if ((vector != nullptr && (second == vector || vector->is_borrowed())) ||
          (second != nullptr && second->is_borrowed())) {
        return false;
      }
    }
  }
  return true;
}

void device_loop::place_vectors() {
  for (std::size_t k = 0; k < code().buffers.size(); ++k) {
    const module::buffer& buffer = code().buffers[k];
    storage* vector = bound_[buffer.source].vector;
    if (vector == nullptr) continue;
    const auto overwrites_all = [this, &buffer] {
      if (std::ranges::any_of(buffer.accesses, &module::access::reads)) return false;
      range_set rest;
      rest.add({0, bound_[buffer.source].bytes});
      rest.remove(footprints(to_intervals(call_.box), bound_.scalars()).overwritten(buffer));
      return rest.empty();
    };
    memory_[k] = vector->place_on(device_, label_of(call_.where, code().sources[buffer.source].name), overwrites_all);
  }
}

void device_loop::launch(std::size_t kernel, const launch_shape& shape, const std::array<std::uint64_t, 6>& own_values,
                         std::uint64_t iterations) {
  const bool traced = is_tracing();
  if (traced) device_.driver().finish();
  const trace_event event;
  std::ranges::copy(own_values, values_.data() + value_layout::own);
  program_->kernels[kernel]->launch(shape, memory_, values_);
  is_running_ = true;
  totals().launches.fetch_add(1, std::memory_order_relaxed);
  if (traced) device_.driver().finish();
  event.finish(device_.id(), "launch", label_of(call_.where), iterations, "iterations");
}

void device_loop::finish() {
  if (!code().failures.empty() && !own_failure_) device_.expect_queued_failure();
  for (const module::buffer& buffer : code().buffers) {
    if (storage* vector = bound_[buffer.source].vector) vector->note_use(device_, buffer.use != module::role::read);
  }
  if (own_failure_) own_failure_->check(device_.id());
  if (!host_data_.empty()) {
    host_data_.download();
    device_.driver().finish();
  }
  is_running_ = false;
}

}  // namespace ferry::runtime
