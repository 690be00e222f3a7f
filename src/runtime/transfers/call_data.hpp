#pragma once

#include <ferry/detail/loop_call.hpp>
#include <span>

#include "runtime/call/bound_call.hpp"
#include "runtime/transfers/host_transfers.hpp"
#include "support/after_first_write.hpp"
#include "support/stats.hpp"

namespace ferry::runtime {

/// The host containers and vectors of one call of a module. The constructor only plans.
class call_data {
 public:
  /// If `is_undoable`, abandon() brings back what the call found.
  call_data(const bound_call& loop, device_state& device, bool is_undoable);
  call_data(const call_data&) = delete;
  call_data& operator=(const call_data&) = delete;
  ~call_data();

  bool has_host_data() const { return !host_data_.empty(); }
  /// Whether no two buffers, one of them written, share memory.
  bool are_apart() const;

  /// Allocates and uploads, and changes none of the user's data.
  void place(const buffer_arguments& arguments, bool may_stream);
  void for_each_chunk(const buffer_arguments& arguments, const std::function<void(const chunk&)>& launch) {
    host_data_.for_each_chunk(arguments, launch);
  }

  /// Counts and traces the kernel that `start` queues.
  template <class Start>
  void launch(std::uint64_t iterations, const Start& start) {
    const bool traced = is_tracing();
    if (traced) device_.driver().finish();
    const trace_event event;
    is_running_ ? after_first_write(start) : start();
    is_running_ = true;
    if (!device_.is_host()) totals().launches.fetch_add(1, std::memory_order_relaxed);
    if (traced) after_first_write([&] { device_.driver().finish(); });
    event.finish(device_.id(), "launch", label_of(loop_.call().where), iterations, "iterations");
  }

  /// Brings host data up to date. Work on vectors alone stays queued.
  void finish();
  /// In place of finish(), after a failure.
  void abandon();

 private:
  /// What a vector held where the call may write.
  struct backup {
    device_buffer copy;
    memory_handle original;
    byte_range bytes;
  };

  const bound_call& loop_;
  device_state& device_;
  const bool is_undoable_;
  std::vector<backup> backups_;
  host_transfers host_data_;
  bool is_running_ = false;
};

}  // namespace ferry::runtime
