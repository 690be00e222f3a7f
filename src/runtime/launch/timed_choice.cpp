#include "runtime/launch/timed_choice.hpp"

#include <fmt/format.h>

#include "runtime/devices/registry.hpp"

namespace ferry::runtime {
namespace {

std::string explain(const cost_history::verdict& made, const workload& work, const device_state& gpu) {
  const auto describe = [&](side each) {
    return fmt::format("{:.3f} ms {}{}", 1000 * made.seconds[each], made.is_measured[each] ? "measured" : "guessed",
                       work.moves[each] > 0 ? " with data to bring" : "");
  };
  return fmt::format("{}the host takes {}; {} takes {}, and moves {} bytes", made.is_trial ? "a trial: " : "",
                     describe(host_side), gpu.id(), describe(gpu_side), work.bytes);
}

}  // namespace

timed_choice::timed_choice(cost_history& history, const workload& work, device_state& gpu, const label& what)
    : history_(history), work_(work), gpu_(&gpu) {
  const cost_history::verdict made = history.choose(work);
  device_ = made.place == gpu_side ? &gpu : &host_device();
  if (is_tracing()) trace_note(device_->id(), "by auto", what, explain(made, work, gpu));
  if (!made.is_trial || made.gain > 0) gain_ = made.gain;
  is_timed_ = made.is_trial || made.place == host_side || !work.is_queued;
  // Planning adds little to a longer call, and its count tells `auto` when to try the host.
  constexpr double longest_routine_call = 100e-6;
  is_routine_ = !is_timed_ && made.seconds[gpu_side] - work.moves[gpu_side] < longest_routine_call;
  if (!is_timed_) return;
  if (made.is_trial) gpu.drain();  // earlier work is not this call's
  start_ = seconds_now();
}

void timed_choice::finish() {
  if (!is_timed_) return;
  if (place() == gpu_side && work_.is_queued) device_->drain();
  history_.record(work_, place(), seconds_now() - start_);
}

void timed_choice::give_up(const label& what, std::string_view reason) {
  history_.rule_out(work_, place());
  device_ = place() == gpu_side ? &host_device() : gpu_;
  is_timed_ = false;
  if (is_tracing()) trace_note(device_->id(), "by auto", what, reason);
}

}  // namespace ferry::runtime
