#pragma once

// Ferry's one stream on a CUDA device. Launches may be held back for replay, so every use of it goes through here.

#include <atomic>
#include <mutex>

#include "backends/cuda/replayer.hpp"

namespace ferry::runtime::cuda {

/// Makes a context current while it lives, and then restores the thread's own. `->` gives the driver's functions.
class entered {
 public:
  explicit entered(handle context) : api_(driver()) {
    api_.cuCtxGetCurrent(&outer_);
    switched_ = outer_ != context;
    if (switched_) api_.cuCtxSetCurrent(context);  // a failure shows in the call that follows
  }
  entered(const entered&) = delete;
  entered& operator=(const entered&) = delete;
  ~entered() {
    if (switched_) api_.cuCtxSetCurrent(outer_);
  }

  const driver_api* operator->() const { return &api_; }

 private:
  const driver_api& api_;
  handle outer_ = nullptr;
  bool switched_;
};

/// It is thread-safe, and lasts as long as the process. Once it has a graph, a thread of its own starts the launches
/// that have been held back for about a millisecond, so they overlap whatever the program does next.
class stream final : launch_target {
 public:
  static constexpr std::size_t most_parameter_bytes = 4096;

  explicit stream(int device);

  /// The device's primary context, which CUDA's runtime API uses too.
  handle context() const { return context_; }
  /// Whether the program has called cudaDeviceReset, which destroys the stream and all memory and modules.
  bool was_reset() noexcept;
  void launch(const launch_request& request);
  /// The driver's stream, with all launches so far in it. Throws device_error if one could not be started.
  handle flushed();
  /// Waits for all work, and returns what it failed with.
  result synchronize() noexcept;
  /// Destroys the recorded graphs, which must happen before a module that they may use is unloaded.
  void forget_graphs() noexcept;
  /// No launch is held back from now on.
  void stop_replaying() noexcept;

 private:
  result launch_kernel(const launch_request& request) override;
  handle make_graph(std::span<const recorded_launch> launches) override;
  result launch_graph(handle graph) override;
  void destroy_graph(handle graph) override;
  double seconds() override;

  /// Takes a step that leaves nothing held back, and returns the replayer's late failure.
  result settle(void (replayer::*step)()) noexcept;
  void tell_timer() noexcept;
  bool start_timer();
  [[noreturn]] void run_timer();

  int device_;
  handle context_ = nullptr;
  unsigned long long context_id_ = 0;
  std::atomic<bool> was_reset_ = false;
  bool is_settled_ = false;  ///< Nothing was launched since the last wait or copy.
  handle stream_ = nullptr;
  std::mutex mutex_;
  replayer replayer_{*this};
  bool has_timer_ = false;
  std::atomic<std::uint64_t> waiting_batch_ = 0;  ///< the replayer's, for the timer to read without the lock
  std::atomic<std::uint32_t> is_timer_asleep_ = 0;
};

}  // namespace ferry::runtime::cuda
