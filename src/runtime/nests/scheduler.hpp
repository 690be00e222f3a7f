#pragma once

// Chooses the schedule of each call of a nest, and remembers its choices.

#include <ferry/detail/loop_call.hpp>
#include <memory>
#include <mutex>

#include "runtime/nests/cost_model.hpp"
#include "runtime/nests/nest_kernel.hpp"
#include "runtime/nests/tournament.hpp"

namespace ferry::runtime::nests {

/// A way to run one call.
struct scheduled_call {
  const skeleton* kernel = nullptr;  ///< null for the plain one; it lasts as long as the scheduler
  std::optional<nest_grid> grid;
  unsigned group = 0;
  schedule_cost cost;
  std::string name;
  std::vector<std::pair<int, std::string>> serial_loops;  ///< their sites, and why they are
};

struct nest_call {
  const detail::index_box& box;
  call_values values;
  std::span<const buffer_place> buffers;
  const device_info& device;
};

/// A call is known by its indices, its scalars and the overlaps of its buffers. For one that is new, the schedule of
/// the call before is kept if it is still right and the work is no more, so that a loop whose range shrinks at each
/// step builds one kernel. If such a call comes again, it gets a choice of its own.
class scheduler {
 public:
  /// `shared_updates` are those that are atomic in this module, by module::update::bit.
  scheduler(const module::module& code, std::uint64_t shared_updates);
  scheduler(const scheduler&) = delete;
  scheduler& operator=(const scheduler&) = delete;
  ~scheduler();

  struct known_call;
  struct choice {
    std::shared_ptr<known_call> of;
    std::size_t rival = 0;
    const scheduled_call* way = nullptr;
    bool is_trial = false;
    std::vector<const skeleton*> to_build;  ///< the kernels that trials will soon need
  };
  choice choose(const nest_call& call);
  void record(const choice& made, double seconds);
  /// The device could not build or launch that kernel, so calls like this one do without it.
  void rule_out(const choice& made);

 private:
  struct decision;

  /// Fills `question_` with all of the call that a decision may rest on. Calls with equal questions share a decision.
  void ask(const nest_call& call);
  std::shared_ptr<known_call> inherit(nest_facts& facts, const nest_call& call) const;
  std::shared_ptr<known_call> decide(nest_facts& facts, const nest_call& call);

  const module::module& code_;
  const std::uint64_t shared_updates_;
  std::vector<int> deciding_scalars_;
  bool has_data_bounds_ = false;

  std::mutex mutex_;
  std::vector<std::uint64_t> question_;
  std::vector<std::shared_ptr<known_call>> calls_;  ///< the latest first
  std::vector<std::uint64_t> first_scalars_;
  std::vector<bool> has_changed_;
  std::map<std::string, skeleton> kernels_;  ///< by the hashes of their texts
  std::vector<const skeleton*> ruled_out_;
  std::map<std::string, std::shared_ptr<tournament>> tournaments_;  ///< by their keys in the disk cache
};

}  // namespace ferry::runtime::nests
