#pragma once

// A module as the runtime keeps it from one call to the next.

#include <ferry/detail/loop_call.hpp>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <vector>

#include "runtime/call/call_memo.hpp"
#include "runtime/call/dependence_test.hpp"
#include "runtime/call/footprint.hpp"
#include "runtime/call/linked_data.hpp"
#include "runtime/call/trip_counts.hpp"
#include "runtime/devices/device_state.hpp"
#include "runtime/kernels/cost_history.hpp"
#include "runtime/kernels/device_text.hpp"
#include "runtime/kernels/speeds.hpp"
#include "runtime/nests/scheduler.hpp"

namespace ferry::runtime {

/// The kernels of one skeleton, in its order.
struct built_program {
  std::unique_ptr<program> owner;
  std::vector<std::unique_ptr<kernel>> kernels;
  std::uint32_t first_failure = 0;
  /// The device as the skeleton's maker saw it, if the kernels allow only smaller groups than the device does.
  std::optional<device_info> narrowed;
};

/// Makes the skeleton that suits a module, a loop's rank and a device.
using skeleton_maker = skeleton (*)(const module::module& code, std::size_t rank, const device_info& device);

/// An embedded module, parsed at its first call, and what has been built from it.
///
/// Several threads may call the loop at once. The code never changes, and a program that has been built stays at its
/// address for as long as the module lasts, so calls and memos may point to its kernels.
class loaded_module {
 public:
  static loaded_module& of(const detail::loop_call& call) { return of(*call.image, call.where); }
  static loaded_module& of(detail::embedded_module& image, const std::source_location& where);

  /// For a module that was made at run time. Queued work may outlive it.
  static std::shared_ptr<detail::embedded_module> embed(module::module code, std::uint64_t shared_updates = 0);

  const module::module& code() const { return code_; }
  footprint_cache& footprints() { return footprints_; }
  link_cache& links() { return links_; }
  trip_counts& trips() { return trips_; }
  dependence_test& dependences() { return dependences_; }
  nests::scheduler& schedules() { return schedules_; }
  cost_history& costs() { return costs_; }
  call_memos& memos() { return memos_; }
  speeds& group_speeds() { return speeds_; }
  /// The same loop with the shared updates atomic, and with a watch on the doubtful buffers. `image` is this one's.
  detail::embedded_module& adapted_to(const dependence_verdict& verdict, const detail::embedded_module& image);
  /// Waits if another thread is building this very program. Once it has built one, the binary's others follow.
  built_program& program_for(device_state& device, const kernel_variant& variant, skeleton_maker make,
                             const detail::loop_call& call);
  /// This form is for a kernel that the scheduler has written.
  built_program& program_for(device_state& device, const kernel_variant& variant, const skeleton& frame,
                             const detail::loop_call& call);
  /// Has spare cores build these into the disk cache.
  void start_builds(device_state& device, const kernel_variant& variant, std::span<const skeleton* const> frames) const;
  /// Has the program ready for a later call, unless it is already or a call is at work on it.
  void build_ahead(device_state& device, const kernel_variant& variant, skeleton_maker make,
                   const std::atomic<bool>& is_cancelled);

  /// Whether the host was kept waiting when it began the loop on one thread.
  std::atomic<bool> has_slow_iterations = false;

 private:
  struct program_slot {
    std::mutex mutex;  ///< held during the build
    built_program built;
    /// stats() counts a build when a call first needs it, so that its figures do not depend on timing.
    bool is_uncounted = false;
  };

  loaded_module(module::module code, std::uint64_t shared_updates);
  program_slot& slot_for(const device_state& device, const kernel_variant& variant, const void* skeleton);
  void fill_to_fit(program_slot& slot, device_state& device, const kernel_variant& variant, const auto& make_frame,
                   const label& loop, const std::atomic<bool>* is_cancelled);
  built_program& program_in(program_slot& slot, device_state& device, const kernel_variant& variant,
                            const detail::loop_call& call, const auto& make_frame);
  void fill(program_slot& slot, device_state& device, const kernel_variant& variant, const skeleton& frame,
            const label& loop, const std::atomic<bool>* is_cancelled);

  const module::module code_;
  footprint_cache footprints_;
  link_cache links_{code_};
  trip_counts trips_{code_};
  dependence_test dependences_{code_};
  nests::scheduler schedules_;
  cost_history costs_;
  call_memos memos_;
  speeds speeds_;
  std::mutex mutex_;
  std::map<dependence_verdict, std::shared_ptr<detail::embedded_module>> adapted_;
  std::map<std::tuple<const device_state*, kernel_variant, std::uintptr_t>, program_slot>
      programs_;  ///< also by skeleton
};

}  // namespace ferry::runtime
