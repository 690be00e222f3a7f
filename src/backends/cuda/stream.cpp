#include "backends/cuda/stream.hpp"

#include <pthread.h>

#include <array>
#include <chrono>
#include <system_error>
#include <thread>
#include <utility>

#include "support/after_first_write.hpp"
#include "support/clock.hpp"
#include "support/os/pages.hpp"
#include "support/os/process.hpp"
#include "support/os/signals.hpp"

namespace ferry::runtime::cuda {
namespace {

/// The address of each parameter, as the driver takes them.
class parameter_list {
 public:
  explicit parameter_list(const launch_request& request) {
    for (std::size_t k = 0; k < request.buffers.size(); ++k) places_[k] = static_cast<const void*>(&request.buffers[k]);
    places_[request.buffers.size()] = request.values.data();
  }

  void** data() { return const_cast<void**>(places_.data()); }

 private:
  std::array<const void*, stream::most_parameter_bytes / sizeof(address)> places_;
};

kernel_node describe(const launch_request& request, parameter_list& parameters) {
  const auto groups = [&](std::size_t k) { return static_cast<unsigned>(request.shape.groups[k]); };
  return {request.function,
          {groups(0), groups(1), groups(2)},
          request.shape.group,
          static_cast<unsigned>(request.shape.local_bytes),
          parameters.data()};
}

void check_late(result status) {
  after_first_write([&] { cuda::check(status, "launching a kernel that was held back for replay"); });
}

}  // namespace

stream::stream(int device) : device_(device) {
  check(driver().cuDevicePrimaryCtxRetain(&context_, device), "opening the device");
  check(entered(context_)->cuStreamCreate(&stream_, 0), "opening the device");
  if (driver().cuCtxGetId != nullptr) check(driver().cuCtxGetId(context_, &context_id_), "opening the device");
}

/// CUDA's runtime starts the context again at its next call, under the same handle but with another id.
bool stream::was_reset() noexcept {
  if (was_reset_) return true;
  const driver_api& api = driver();
  unsigned flags = 0;
  int is_active = 1;
  unsigned long long id = 0;
  if ((api.cuDevicePrimaryCtxGetState(device_, &flags, &is_active) == success && is_active == 0) ||
      (api.cuCtxGetId != nullptr && api.cuCtxGetId(context_, &id) == success && id != context_id_))
    was_reset_ = true;
  return was_reset_;
}

void stream::launch(const launch_request& request) {
  const runtime_scope scope;
  const std::scoped_lock lock(mutex_);
  // Only the first of a run of launches asks, so that the others cost no more.
  if (is_settled_ && was_reset()) throw_result(error_context_is_destroyed, "launching a kernel");
  is_settled_ = false;
  if (has_timer_ && drivers_are_gone()) replayer_.stop();  // nothing waits for the stream any more
  const result status = replayer_.launch(request);
  tell_timer();
  check_late(replayer_.late_failure());
  check(status, "launching a kernel");
}

result stream::settle(void (replayer::*step)()) noexcept {
  const runtime_scope scope;
  const std::scoped_lock lock(mutex_);
  is_settled_ = true;
  if (was_reset()) {
    waiting_batch_ = 0;
    return error_context_is_destroyed;
  }
  (replayer_.*step)();
  tell_timer();
  return replayer_.late_failure();
}

handle stream::flushed() {
  const result late = settle(&replayer::flush);
  if (was_reset_) throw_result(late, "using the device");
  check_late(late);
  return stream_;
}

result stream::synchronize() noexcept {
  const result late = settle(&replayer::flush);
  if (was_reset_) return late;
  const result status = entered(context_)->cuStreamSynchronize(stream_);
  return late != success ? late : status;
}

void stream::forget_graphs() noexcept { settle(&replayer::forget_graphs); }
void stream::stop_replaying() noexcept { settle(&replayer::stop); }

result stream::launch_kernel(const launch_request& request) {
  parameter_list parameters(request);
  const kernel_node node = describe(request, parameters);
  return entered(context_)->cuLaunchKernel(node.function, node.groups[0], node.groups[1], node.groups[2], node.group[0],
                                           node.group[1], node.group[2], node.local_bytes, stream_, node.parameters,
                                           nullptr);
}

handle stream::make_graph(std::span<const recorded_launch> launches) {
  const entered api(context_);
  handle graph = nullptr;
  if (!start_timer() || api->cuGraphCreate(&graph, 0) != success) return nullptr;
  result status = success;
  handle last = nullptr;
  for (std::size_t k = 0; k < launches.size() && status == success; ++k) {
    parameter_list parameters(launches[k].request());
    const kernel_node node = describe(launches[k].request(), parameters);
    handle before = last;
    status = api->cuGraphAddKernelNode(&last, graph, k > 0 ? &before : nullptr, k > 0 ? 1 : 0, &node);
  }
  handle executable = nullptr;
  if (status == success) status = api->cuGraphInstantiateWithFlags(&executable, graph, 0);
  api->cuGraphDestroy(graph);
  return status == success ? executable : nullptr;
}

result stream::launch_graph(handle graph) { return entered(context_)->cuGraphLaunch(graph, stream_); }
void stream::destroy_graph(handle graph) { entered(context_)->cuGraphExecDestroy(graph); }
double stream::seconds() { return seconds_now(); }

void stream::tell_timer() noexcept {
  const std::uint64_t batch = replayer_.waiting_batch();
  if (batch == waiting_batch_.load(std::memory_order_relaxed)) return;
  waiting_batch_ = batch;
  if (batch != 0 && is_timer_asleep_.exchange(0) != 0) wake_waiter(&is_timer_asleep_);
}

bool stream::start_timer() {
  if (has_timer_) return true;
  const signals_blocked quiet;
  try {
    std::thread timer([this] { run_timer(); });
    pthread_setname_np(timer.native_handle(), "ferry-replay");
    timer.detach();
  } catch (const std::system_error&) {
    return false;
  }
  return has_timer_ = true;
}

/// While batches come it looks at intervals, since to wake it for each would cost the program a system call.
void stream::run_timer() {
  constexpr std::chrono::microseconds interval(500);
  constexpr int looks_before_sleep = 32;
  const runtime_scope scope;
  std::uint64_t seen = 0;
  for (int idle_looks = 0;;) {
    std::this_thread::sleep_for(interval);
    const std::uint64_t batch = waiting_batch_;
    if (std::exchange(seen, batch) == batch && batch != 0 && !drivers_are_gone()) settle(&replayer::flush);
    idle_looks = batch == 0 ? idle_looks + 1 : 0;
    if (idle_looks < looks_before_sleep) continue;
    is_timer_asleep_ = 1;
    if (waiting_batch_ == 0) wait_while_equal(&is_timer_asleep_, 1);
    is_timer_asleep_ = 0;
    idle_looks = 0;
  }
}

}  // namespace ferry::runtime::cuda
