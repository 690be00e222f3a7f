#pragma once

#include <chrono>

#include "runtime/devices/device_state.hpp"
#include "runtime/kernels/cost_history.hpp"

namespace ferry::runtime {

/// `auto`'s choice between the host and a GPU for one call, whose time then goes into the history.
class timed_choice {
 public:
  timed_choice(cost_history& history, const workload& work, device_state& gpu, const label& what);
  /// For a call that was given to the host earlier.
  timed_choice(cost_history& history, const workload& work);

  device_state& device() const { return *device_; }
  /// Seconds by which the host would have won, had the vectors been there.
  double regret() const { return regret_; }
  void finish();
  /// Takes the other side, for this call and its like.
  void give_up(const label& what, std::string_view reason);

 private:
  side place() const { return device_ == gpu_ ? gpu_side : host_side; }

  cost_history& history_;
  workload work_;
  device_state* gpu_ = nullptr;
  device_state* device_;
  double regret_ = 0;
  bool is_timed_ = true;
  std::chrono::steady_clock::time_point start_;
};

}  // namespace ferry::runtime
