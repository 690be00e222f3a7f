#include "offload/offer.hpp"

#include <algorithm>
#include <bit>
#include <cstdio>
#include <cstdlib>
#include <ferry/error.hpp>
#include <memory>
#include <optional>

#include "loops/loops.hpp"
#include "module/most_steps.hpp"
#include "module/offered_words.hpp"
#include "runtime/devices/device.hpp"
#include "runtime/devices/registry.hpp"
#include "runtime/launch/host_call.hpp"
#include "runtime/launch/placement.hpp"
#include "runtime/launch/workload.hpp"
#include "support/os/gpu_files.hpp"
#include "support/os/process.hpp"
#include "support/trace.hpp"

namespace ferry::offload {
namespace {

/// A shorter call would gain nothing on a GPU, however often it came.
constexpr double shortest_gainful_call = 50e-6;
constexpr double seconds_worth_opening = 20e-3;
/// Loading a CPU's driver only to find no GPU takes tens of milliseconds, which is under a tenth of this.
constexpr double seconds_worth_looking_in_vain = 0.5;
constexpr std::string_view too_little_work = "the loops so far are too short to pay for opening a GPU";

std::atomic<double> gainful_seconds = 0;

struct host_run {
  const offer_history* of = nullptr;
  double start = 0;
  std::optional<runtime::trace_event> event;
  std::optional<runtime::host_timer> timer;  ///< if `auto` chose the host
};
thread_local host_run present_run;

bool is_gpu_likely() {
  static const bool is_likely = runtime::has_gpu_files();
  return is_likely;
}

bool is_gpu_wanted() {
  return gainful_seconds.load(std::memory_order_relaxed) >=
         (is_gpu_likely() ? seconds_worth_opening : seconds_worth_looking_in_vain);
}

bool is_device_settled() { return is_gpu_wanted() || runtime::named_device(nullptr) != nullptr; }

}  // namespace

offer_history& offer_history::at(void*& slot, const openmp::source_place& where) {
  const std::atomic_ref shared(slot);
  void* known = shared.load(std::memory_order_acquire);
  if (known == nullptr) {
    std::unique_ptr<offer_history> made(new offer_history(std::bit_cast<std::source_location>(&where)));
    if (shared.compare_exchange_strong(known, made.get())) known = made.release();
  }
  return *static_cast<offer_history*>(known);
}

bool offer_history::is_wanted(const char* refusal) {
  if (runtime::is_forked()) return decline("a forked process has no device");
  const runtime::device_state* named = runtime::named_device(nullptr);
  if (refusal != nullptr) return decline(refusal);
  if (named != nullptr && named->is_host()) return decline("the host was asked for");
  if (named == nullptr && is_gpu_wanted() && runtime::automatic_device().is_host()) return decline("there is no GPU");
  const std::uint64_t call = calls_.fetch_add(1, std::memory_order_relaxed);
  if (named == nullptr && !is_gpu_wanted()) {
    // Estimates can be many times too high, so only measured time counts here.
    if (!is_gpu_likely()) return decline("the system shows no GPU");
    if (call < next_estimate_) return decline(too_little_work);
  }
  return call >= end_of_pause_;
}

bool offer_history::is_long_enough(double seconds) {
  // The calls in between are measured, which costs less.
  next_estimate_ = 2 * calls_;
  return (seconds >= shortest_gainful_call && gainful_seconds + seconds >= seconds_worth_opening) ||
         decline(too_little_work);
}

bool offer_history::is_worth_estimating(const detail::embedded_module& image, std::uint64_t iterations) {
  if (is_device_settled()) return true;
  const auto steps = static_cast<double>(module::most_steps_in(image.module));
  if (steps > 0) return is_long_enough(runtime::likely_seconds_on_host(steps * static_cast<double>(iterations)));
  // A program may have scores of short loops with inner ones, as for its halos. Past the first few, they are only
  // timed.
  constexpr std::uint64_t few_iterations = 4096;
  constexpr int most_parsed = 12;
  static std::atomic<int> parsed = 0;
  if (iterations >= few_iterations || is_parsed_) return true;
  is_parsed_ = parsed++ < most_parsed;
  return is_parsed_ || is_long_enough(0);
}

bool offer_history::may_use_device(const std::function<double()>& seconds) {
  if (is_device_settled()) return true;
  if (!is_long_enough(seconds())) return false;
  gainful_seconds = seconds_worth_opening;
  return !runtime::automatic_device().is_host() || decline("there is no GPU");
}

bool offer_history::sit_out(std::string_view reason) {
  // Finding a dependence or building a kernel takes long, so a loop that keeps failing is tried ever more rarely.
  end_of_pause_ = calls_ + pause_ - 1;
  pause_ = 4 * pause_;
  if (const std::string place = runtime::prefix(runtime::label_of(where_)); reason.starts_with(place))
    reason.remove_prefix(place.size());
  return decline(module::in_offered_words(std::string(reason)));
}

bool offer_history::attempt(runtime::promise given, const std::function<void()>& work) {
  try {
    const runtime::promise_scope scope(given, where_);
    work();
  } catch (const argument_error& cause) {
    return sit_out(cause.what());
  } catch (const build_error& cause) {
    return sit_out(cause.what());
  } catch (const out_of_memory& cause) {
    return sit_out(cause.what());
  }
  pause_.store(1, std::memory_order_relaxed);
  return true;
}

bool offer_history::decline(std::string_view reason) const {
  if (runtime::is_tracing()) runtime::trace_note("host", "as written", runtime::label_of(where_), reason);
  return false;
}

bool offer_history::run_on_a_device(const detail::loop_call& call, runtime::promise given, void* result,
                                    std::size_t parts) {
  if (!may_use_device([&] { return static_cast<double>(parts) * runtime::likely_seconds_on_host(call); })) return false;
  bool has_run = false;
  const auto run = [&](runtime::bound_call& bound, runtime::device_state& device) {
    if (device.is_host()) {
      begin_host_run();
      present_run.timer.emplace(bound, parts);
      static_cast<void>(runtime::bring_to_host(bound));
      return false;
    }
    result != nullptr ? loops::fold_whole(bound, device, result) : loops::run_each(bound, device);
    return has_run = true;
  };
  attempt(given, [&] {
    if (result != nullptr) return runtime::run_placed(call, true, run);
    if (runtime::run_placed_or_repeat(call, run)) has_run = true;
  });
  return has_run;
}

void offer_history::begin_host_run() const {
  if (present_run.of != this) present_run = {this, runtime::seconds_now(), runtime::trace_event()};
}

double offer_history::without_stalls(double seconds) {
  constexpr std::uint64_t most_calls_between = 8;
  const std::uint64_t call = calls_;
  const double seconds_before = last_long_seconds_.exchange(seconds);
  const bool is_repeated = call - last_long_call_.exchange(call) <= most_calls_between;
  if (call <= 1 || seconds >= seconds_worth_opening) return seconds;
  return is_repeated ? std::min(seconds, seconds_before) : 0;
}

void offer_history::end_host_run() {
  if (present_run.of != this) return;
  present_run.of = nullptr;
  const double seconds = runtime::seconds_now() - present_run.start;
  if (seconds >= shortest_gainful_call && !is_gpu_wanted()) gainful_seconds += without_stalls(seconds);
  if (present_run.timer) present_run.timer->finish();
  if (present_run.event) present_run.event->finish("host", "run", runtime::label_of(where_), 1, "call");
}

void end_program(const std::exception& cause) noexcept {
  std::fprintf(stderr, "ferry: %s\n", cause.what());
  std::exit(EXIT_FAILURE);
}

}  // namespace ferry::offload
