#pragma once

// Chooses the device for a call.

#include <functional>

#include "runtime/call/bound_call.hpp"

namespace ferry::runtime {

/// The device that was asked for, or else the best that can run the call. Throws if one was asked for that cannot.
device_state& choose_device(const detail::loop_call& call);

/// `best`, or the host if `auto` chose it and a pointer has unknown bounds or the iterations run in order.
device_state& unless_unsuited(const bound_call& loop, device_state& best);

/// Has `work` run the call on the device that was asked for, or else where it costs least. `work` returns false if
/// it leaves the call to resume_on_host. An empty call does nothing.
void run_placed(detail::loop_call call, bool returns_value,
                const std::function<bool(bound_call&, device_state&)>& work);

/// This is run_placed for a loop that `work` only has to launch. It returns true if the memo of an earlier call has
/// repeated that launch, and `work` was not called.
bool run_placed_or_repeat(detail::loop_call call, const std::function<bool(bound_call&, device_state&)>& work);

/// Tells `auto` how long the host takes for a call that run_placed gave to it.
class host_timer {
 public:
  /// The host runs `parts` such calls side by side.
  explicit host_timer(bound_call& loop, std::size_t parts = 1);
  void finish() const;

 private:
  double parts_;
  double start_ = 0;
  cost_history* history_ = nullptr;
  workload work_;
  link_cache* walks_ = nullptr;  ///< It gets the time in place of `history_` if the links were not followed.
};

/// Binds and times a reduction that run_placed gave to the host, and that `work` then runs there.
void resume_on_host(detail::loop_call call, const std::function<void(bound_call&)>& work);

}  // namespace ferry::runtime
