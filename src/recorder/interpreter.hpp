#pragma once

// Runs a tape on the calling thread, so that a small operation need not wait for a compiler.

#include <cstddef>
#include <span>
#include <vector>

#include "recorder/lanes.hpp"

namespace ferry::recorder {

/// What one run works on.
struct interpreted_call {
  const detail::index_box& box;
  std::span<const std::uint64_t> parameters;
  std::span<std::byte* const> buffers;
};

/// A tape that is ready to run. Like a GPU, it takes each step for a batch of work-items, and masks those that are
/// idle.
class interpreter {
 public:
  interpreter(tape steps, const detail::loop_traits& traits);

  /// False if it lacks the skeleton or one of the operations.
  bool can_run() const { return can_run_; }
  bool has_loops() const { return has_loops_; }
  /// Whether compiled code may round differently, since it groups a fold of reals in another way.
  bool rounds_by_grouping() const { return rounds_by_grouping_; }
  /// Whether it calls functions that one maths library rounds differently from another.
  bool rounds_by_library() const { return rounds_by_library_; }
  std::size_t length() const { return steps_.size(); }

  /// Gives the cost of the run, counted in steps of one work-item.
  std::uint64_t run(const interpreted_call& call) const;

 private:
  class batch_runner;

  tape steps_;
  detail::loop_traits traits_;
  std::vector<lane_function> functions_;  ///< by step
  std::vector<int> ends_;                 ///< by step: where its hook or block ends
  bool can_run_;
  bool has_loops_ = false;
  bool rounds_by_grouping_ = false;
  bool rounds_by_library_ = false;
};

}  // namespace ferry::recorder
