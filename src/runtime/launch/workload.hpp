#pragma once

// What a call's data adds to `auto`'s choice, and what the choice adds to the data's history.
//
// A single cheap loop never pays for its upload, though a run of them does. So an upload is an investment, which `auto`
// makes once a second loop wants the same block. Each block keeps a balance: what staying has saved, less what the
// host's accesses have cost. While that is negative, a loop is charged for the whole trip.

#include "runtime/call/bound_call.hpp"
#include "runtime/kernels/cost_history.hpp"

namespace ferry::runtime {

/// A rough guess, which needs no device.
double likely_seconds_on_host(const detail::loop_call& call);
double likely_seconds_on_host(double steps);

/// Credits the blocks with the gain of a call that a memo has repeated, as data_costs::record does for a planned one.
void record_repeat(const call_memo& memo);

/// The costs of moving one call's data to either side. Make it before the choice, and call record() after the call.
class data_costs {
 public:
  data_costs(const bound_call& loop, const device_state& gpu, bool returns_value);

  const workload& work() const { return work_; }
  /// After the call. `gain` is how much sooner the GPU ends it than the host, when each has the data.
  void record(side place, double gain, bool is_awaited) const;

 private:
  struct use {
    block_ptr data;
    double seconds_lost;  ///< as it was before the call
  };

  void add_linked_data(const linked_data& linked, const device_state& gpu);
  void add_block(const block_ptr& data, const range_set& touched, std::int64_t written, const device_state& gpu);

  workload work_;
  std::vector<use> uses_;
};

}  // namespace ferry::runtime
