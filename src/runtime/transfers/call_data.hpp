#pragma once

// All the data of one call of a module, whichever way each part reaches the device.

#include <ferry/detail/loop_call.hpp>
#include <span>

#include "runtime/memory/laziness.hpp"
#include "runtime/transfers/host_transfers.hpp"
#include "runtime/transfers/linked_transfers.hpp"
#include "runtime/transfers/small_inputs.hpp"
#include "runtime/transfers/staying_data.hpp"
#include "support/after_first_write.hpp"
#include "support/stats.hpp"

namespace ferry::runtime {

/// Data in blocks stays on the device. Small inputs beside it are sent when they have changed. The rest travels: it
/// is used in place, copied or streamed, and is current on the host when the call returns.
class call_data {
 public:
  /// It only plans. If `is_undoable`, abandon() brings back what the call found.
  call_data(const bound_call& loop, device_state& device, bool is_undoable);
  call_data(const call_data&) = delete;
  call_data& operator=(const call_data&) = delete;
  ~call_data();

  /// Whether no two buffers, one of them written, share memory.
  bool are_apart() const { return plan_.are_apart(); }
  /// Whether any of it is no ferry::vector.
  bool has_host_data() const {
    return !plan_.regions().empty() || !small_.empty() || staying_.has_host_data() || loop_.linked() != nullptr;
  }
  /// Whether the host must wait for the kernel.
  bool must_come_back() const {
    return !plan_.regions().empty() || staying_.writes_edges() || loop_.linked() != nullptr;
  }

  /// Allocates and uploads, and changes none of the user's data.
  void upload(const buffer_arguments& arguments, bool may_stream);
  /// Notes the blocks in the memo, after upload(). Returns false if a memo cannot stand for some of the data.
  bool describe_in(call_memo& memo) const { return !must_come_back() && small_.empty() && staying_.describe_in(memo); }
  void for_each_chunk(const buffer_arguments& arguments, const std::function<void(const chunk&)>& launch) {
    travelling_.for_each_chunk(arguments, launch);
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

  /// Records what the launches wrote to data that stays, and unlocks it.
  void commit();
  /// Commits, and brings back what travels. If there is none, the work stays queued.
  void download();
  /// In place of download(), after a failure.
  void abandon();

 private:
  void hold_on_host(const region& area);
  void lock_and_allocate(bool may_stream);

  const runtime_scope scope_;
  const bound_call& loop_;
  device_state& device_;
  transfer_plan plan_;
  std::vector<host_hold> holds_;
  std::vector<block_hold> vector_holds_;
  std::size_t held_regions_ = 0;
  staying_data staying_;
  std::vector<region> small_;
  std::vector<std::shared_ptr<const small_input>> small_copies_;
  linked_transfers linked_;
  host_transfers travelling_;
  bool is_running_ = false;
};

}  // namespace ferry::runtime
