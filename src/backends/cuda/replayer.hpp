#pragma once

// Notices runs of launches that repeat, and starts them as graphs. A graph costs the host about as much as one launch.

#include <array>
#include <cstdint>
#include <span>
#include <vector>

#include "backends/backend.hpp"
#include "backends/cuda/driver_api.hpp"

namespace ferry::runtime::cuda {

/// A kernel with its grid and its parameters, which are still the caller's.
struct launch_request {
  handle function;
  launch_shape shape;
  std::span<const memory_handle> buffers;
  std::span<const std::uint64_t> values;
};

/// The same, with a copy of the parameters.
class recorded_launch {
 public:
  explicit recorded_launch(const launch_request& given);

  launch_request request() const { return {function_, shape_, buffers_, values_}; }
  bool matches(const launch_request& given) const;

 private:
  handle function_;
  launch_shape shape_;
  std::vector<memory_handle> buffers_;
  std::vector<std::uint64_t> values_;
};

/// What the replayer asks of a stream.
class launch_target {
 public:
  virtual ~launch_target() = default;
  virtual result launch_kernel(const launch_request& request) = 0;
  /// A graph that runs them one after another. Null if it cannot be made.
  virtual handle make_graph(std::span<const recorded_launch> launches) = 0;
  virtual result launch_graph(handle graph) = 0;
  /// It may still be running.
  virtual void destroy_graph(handle graph) = 0;
  virtual double seconds() = 0;
};

/// The target gets the same launches in the same order, but some of them later, and as a graph.
///
/// At first launches go straight through. Those that were seen before are gathered into *runs*, and a run that keeps
/// coming back becomes a *batch*, with a graph. It may come back at once, as in a solver's steps, or after hundreds of
/// other launches. From then on, a launch that equals a batch's first is held back, and so are those that go on
/// matching. A whole batch goes as its graph, and a part of one goes launch by launch. So what is held back is always
/// the start of one batch.
///
/// The owner calls flush() before any other use of the stream, and when a batch has waited long. No method is
/// thread-safe.
class replayer {
 public:
  static constexpr std::size_t longest_batch = 64;

  explicit replayer(launch_target& target) : target_(target) {}

  /// Returns the status of this launch alone.
  result launch(const launch_request& request);
  /// Starts what is held back, and ends the run.
  void flush();
  /// Flushes, and destroys the graphs, since a kernel's handle is about to lose its meaning.
  void forget_graphs();
  /// Flushes, and never holds a launch back again.
  void stop();

  /// Zero if nothing is held back, and otherwise a number that differs for each batch.
  std::uint64_t waiting_batch() const { return held_ > 0 ? batches_begun_ : 0; }
  /// What a launch failed with after its caller had returned. All later work would miss its writes, so this stays set
  /// and nothing more is launched.
  result late_failure() const { return late_failure_; }

 private:
  struct batch {
    std::vector<recorded_launch> launches;
    handle graph = nullptr;
    std::uint64_t replays = 0;
    int misses = 0;  ///< how often in a row only a part of it came
  };

  struct sighting {
    std::uint64_t hash = 0;
    std::uint64_t count = 0;
  };

  bool try_to_hold(const launch_request& request);
  void replay();
  void launch_held();
  void give_up_batch();
  void drop(std::size_t number);
  void observe(const launch_request& request);
  void end_run();
  void make_batch();

  launch_target& target_;
  std::vector<batch> batches_;  ///< the latest that was used comes first
  std::size_t held_ = 0;        ///< launches of the first batch
  std::uint64_t batches_begun_ = 0;
  result late_failure_ = success;
  bool is_stopped_ = false;

  // Two hash tables with one entry in a slot. A new entry replaces the one that was there.
  std::array<std::uint64_t, 8192> seen_launches_{};
  std::array<sighting, 1024> seen_runs_{};
  std::uint64_t since_flush_ = 0;  ///< launches
  std::vector<recorded_launch> run_;
  std::vector<std::uint64_t> run_hashes_;
  double run_began_ = 0;
  int unpaid_graphs_ = 0;
};

}  // namespace ferry::runtime::cuda
