#pragma once

#include <ferry/detail/loop_call.hpp>
#include <span>

#include "runtime/binding.hpp"
#include "runtime/device_state.hpp"
#include "runtime/host_transfers.hpp"

namespace ferry::runtime {

/// The host containers and vectors of one call of a module. The constructor only plans.
class call_data {
 public:
  call_data(const module::module& code, const detail::loop_call& call, device_state& device,
            windows shape = windows::touched);
  call_data(const call_data&) = delete;
  call_data& operator=(const call_data&) = delete;
  ~call_data();

  const binding& bound() const { return bound_; }
  bool has_host_data() const { return !host_data_.empty(); }
  /// Whether no two buffers, one of them written, share memory.
  bool are_apart() const;

  /// Allocates and uploads, and changes none of the user's data. See host_transfers::upload.
  void place(std::span<memory_handle> memory, std::span<std::uint64_t> shifts);

  /// Counts and traces the kernel that `start` queues.
  template <class Start>
  void launch(std::uint64_t iterations, const Start& start) {
    const bool traced = is_tracing();
    if (traced) device_.driver().finish();
    const trace_event event;
    start();
    is_running_ = true;
    if (!device_.is_host()) totals().launches.fetch_add(1, std::memory_order_relaxed);
    if (traced) device_.driver().finish();
    event.finish(device_.id(), "launch", label_of(call_.where), iterations, "iterations");
  }

  /// Brings host data up to date, unless `failure` is set. Work on vectors alone stays queued.
  void finish(failure_flag* failure = nullptr);

 private:
  const module::module& code_;
  const detail::loop_call& call_;
  device_state& device_;
  const binding bound_;
  host_transfers host_data_;
  bool is_running_ = false;
};

}  // namespace ferry::runtime
