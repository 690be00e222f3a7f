#pragma once

// `auto`'s choice between the host and a GPU for one call, whose time then goes into the history.

#include "runtime/devices/device_state.hpp"
#include "runtime/kernels/cost_history.hpp"

namespace ferry::runtime {

class timed_choice {
 public:
  timed_choice(cost_history& history, const workload& work, device_state& gpu, const label& what);

  device_state& device() const { return *device_; }
  side place() const { return device_ == gpu_ ? gpu_side : host_side; }
  /// Seconds by which the GPU wins when each side has the data. A loss counts only once it is measured.
  double gain() const { return gain_; }
  /// Whether the GPU is the settled choice for a short call that stays queued.
  bool is_routine() const { return is_routine_; }
  void finish();
  /// Takes the other side, for this call and its like.
  void give_up(const label& what, std::string_view reason);

 private:
  cost_history& history_;
  workload work_;
  device_state* gpu_ = nullptr;
  device_state* device_;
  double gain_ = 0;
  bool is_timed_ = true;
  bool is_routine_ = false;
  double start_ = 0;
};

}  // namespace ferry::runtime
