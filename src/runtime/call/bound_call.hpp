#pragma once

// One call of a module, with all that is known of it before a device is chosen.

#include <ferry/detail/loop_call.hpp>
#include <ferry/guards.hpp>
#include <optional>

#include "runtime/call/binding.hpp"
#include "runtime/call/loaded_module.hpp"
#include "runtime/call/promise.hpp"
#include "runtime/memory/storage.hpp"

namespace ferry::runtime {

/// What a buffer on the device stands for. OpenCL C runs as written, so there each must start where its container does.
enum class windows : std::uint8_t { touched, whole };

/// A call's live values and its footprints. The constructor binds, measures and tests for dependences, and throws what
/// is wrong with it. From then on, its module is the one that suits the verdict.
class bound_call {
 public:
  explicit bound_call(const detail::loop_call& call, windows shape = windows::touched,
                      std::string_view subject = "the loop", bool is_on_cluster = false)
      : bound_call(call, std::nullopt, shape, subject, is_on_cluster) {}
  /// If `known` is set, it is this call's binding, which the caller has just made.
  bound_call(const detail::loop_call& call, std::optional<binding> known, windows shape = windows::touched,
             std::string_view subject = "the loop", bool is_on_cluster = false);
  /// Some consecutive iterations of another. For each buffer, `vectors` has the storage to use, or null for the host's
  /// memory. Without any, it is one of several parts that run at once, and so leaves nothing on its device.
  bound_call(const bound_call& whole, const detail::index_box& part, std::span<storage* const> vectors = {});

  const detail::loop_call& call() const { return call_; }
  /// Calls a body's native code for iterations [from, to) of this call.
  void run_natively(detail::host_function body, std::uint64_t from, std::uint64_t to, void* partial) const;
  windows shape() const { return shape_; }
  bool may_keep_data() const { return may_keep_data_; }
  /// Empty for a body that has no device code.
  const module::module& code() const { return *code_; }
  const binding& bound() const { return bound_; }

  // By the number of a buffer.
  const binding::location& location_of(std::size_t buffer) const { return bound_[code_->buffers[buffer].source]; }
  const buffer_footprint& footprint_of(std::size_t buffer) const { return footprints_[buffer]; }
  const index_ranges& ranges_of(std::size_t buffer) const { return (*ranges_)[buffer]; }
  const module::source& source_of(std::size_t buffer) const { return code_->sources[code_->buffers[buffer].source]; }
  bool writes(std::size_t buffer) const { return code_->buffers[buffer].use != module::role::read; }
  label label_for(std::size_t buffer) const { return label_of(call_.where, source_of(buffer).name); }
  /// The block that has all that the buffer touches. Null if it travels at each call.
  block_ptr block_of(std::size_t buffer) const;

  /// Why no device but the host can run it, with the cure. Empty if there is no such reason.
  std::string unknown_bounds() const;

  /// As they were when the call began.
  const guard_settings& guards() const { return guards_; }
  /// Whether there is a timeout, and a loop that it could end.
  bool is_timed() const;
  /// For each buffer, whether the kernel must test its accesses. Empty if it must test nothing.
  std::vector<bool> checked_buffers() const;
  bool has_shared_updates() const { return shared_updates_ != 0; }
  bool is_offered() const { return promise_ > promise::proved; }
  /// Whether the call may fail, and then must have changed nothing.
  bool must_be_undoable() const;
  /// Whether the body's native code runs there, and not the module.
  bool is_native_on(const device_state& device) const {
    return device.is_host() && call_.on_host != nullptr && !may_fail_check() && !is_timed();
  }

  /// Once the call has run on the host.
  void note_use(device_state& device) const;

  /// Finds the linked data, unless that is done. False if there are more pointers than the limit.
  bool follow_links(link_cache::limits allowed);
  /// Null until then, and for a module without links.
  const linked_data* linked() const { return linked_.get(); }
  /// Whether a buffer and the linked data share bytes, and one of them writes there.
  bool meets_linked_data(std::size_t buffer) const;
  /// Where a scalar was copied from, if a store there would leave the body with a stale value.
  byte_range bytes_at_risk(const module::scalar& value) const;

  /// For the module: measures host data tightly, and follows the links.
  void prepare_for_kernel(const device_state& device);

  /// If set, the call notes there what it does on a device.
  call_memo* memo = nullptr;

 private:
  void refuse_distributed_vectors() const;
  bool may_fail_check() const;
  [[noreturn]] void refuse_doubt(const dependence_verdict& verdict) const;
  void measure(bool is_tight);
  bool links_decide_dependences() const;
  void adapt_to(dependence_verdict verdict);

  detail::loop_call call_;
  const detail::index_box whole_box_;
  std::uint64_t skipped_ = 0;
  const windows shape_;
  const std::string_view subject_;
  const bool may_keep_data_ = true;
  const guard_settings guards_;
  const promise promise_;
  const module::module* code_;
  binding bound_;
  bool is_tight_ = false;
  footprint_cache::answer ranges_;
  std::vector<buffer_footprint> footprints_;
  link_cache::answer linked_;
  std::uint64_t shared_updates_ = 0;
  std::shared_ptr<std::mutex> native_turn_;  ///< set if updates are shared and the native code cannot make them atomic
  std::shared_ptr<host_memory> race_table_;
};

}  // namespace ferry::runtime
