#pragma once

// Lists the schedules that are right for a call, with what each is likely to cost.

#include "runtime/nests/cost_model.hpp"
#include "runtime/nests/spread.hpp"

namespace ferry::runtime::nests {

struct candidate {
  schedule plan;
  schedule_cost cost;
};

class planner {
 public:
  /// `shared_updates` has a bit for each update that must be atomic. A scalar for which `has_changed` is set is never
  /// built in.
  planner(nest_facts& facts, const device_info& device, std::uint64_t shared_updates,
          const std::vector<bool>& has_changed);

  /// The cost of the kernel that gives each iteration one item.
  schedule_cost plain_cost() const;
  /// The cheapest first.
  std::vector<candidate> candidates();
  /// Why each loop cannot be spread. candidates() finds that out.
  const obstacles& reasons() const { return reasons_; }

 private:
  void add_grids(const schedule& spread);
  void add_tiles(const schedule& ordered);
  void add_teams(const schedule& teams);
  void offer(schedule plan);

  nest_facts& facts_;
  const device_info& device_;
  const std::vector<bool>& has_changed_;
  const unsigned usual_group_;
  nest_tree tree_;
  obstacles reasons_;
  std::vector<candidate> found_;
};

}  // namespace ferry::runtime::nests
