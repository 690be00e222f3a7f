#pragma once

#include <ferry/detail/loop_call.hpp>
#include <map>
#include <memory>
#include <mutex>
#include <vector>

#include "runtime/call/footprint.hpp"
#include "runtime/devices/device_state.hpp"
#include "runtime/kernels/cost_history.hpp"
#include "runtime/kernels/device_text.hpp"
#include "runtime/kernels/speeds.hpp"

namespace ferry::runtime {

/// The kernels of one skeleton, in its order.
struct built_program {
  std::unique_ptr<program> owner;
  std::vector<std::unique_ptr<kernel>> kernels;
  std::uint32_t first_failure = 0;
};

/// Makes the skeleton that suits a module, a loop's rank and a device.
using skeleton_maker = skeleton (*)(const module::module& code, std::size_t rank, const device_info& device);

/// An embedded module, parsed at its first call, and what has been built from it.
class loaded_module {
 public:
  static loaded_module& of(const detail::loop_call& call);

  /// For a module that was made at run time. Queued work may outlive it.
  static std::shared_ptr<detail::embedded_module> embed(module::module code);

  const module::module& code() const { return code_; }
  bool has_loops() const { return has_loops_; }
  bool may_leave_own_arrays() const { return may_leave_own_arrays_; }
  footprint_cache& footprints() { return footprints_; }
  cost_history& costs() { return costs_; }
  speeds& group_speeds() { return speeds_; }
  built_program& program_for(device_state& device, const kernel_variant& variant, skeleton_maker make,
                             const detail::loop_call& call);

  /// Whether the host was kept waiting when it began the loop on one thread.
  std::atomic<bool> has_slow_iterations = false;

 private:
  explicit loaded_module(module::module code);

  const module::module code_;
  const bool has_loops_;
  const bool may_leave_own_arrays_;
  footprint_cache footprints_;
  cost_history costs_;
  speeds speeds_;
  std::mutex mutex_;
  std::map<std::tuple<const device_state*, kernel_variant, std::uintptr_t>, built_program>
      programs_;  ///< also by skeleton
};

}  // namespace ferry::runtime
