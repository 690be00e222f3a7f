#include "runtime/launch/placement.hpp"

#include <fmt/format.h>

#include <ferry/error.hpp>

#include "runtime/devices/device.hpp"
#include "runtime/devices/registry.hpp"
#include "runtime/launch/timed_choice.hpp"
#include "support/os/process.hpp"

namespace ferry::runtime {
namespace {

bool is_automatic(const detail::loop_call& call) {
  return call.image != nullptr && named_device(call.target) == nullptr;
}

workload workload_of(const bound_call& loop, const device_state& gpu, bool returns_value) {
  workload work{.iterations = loop.call().box.size(),
                .is_light = loop.code().is_light,
                .is_queued = !returns_value,
                .cores = host_device().info().compute_units};
  for (std::size_t k = 0; k < loop.code().buffers.size(); ++k) {
    if (storage* vector = loop.location_of(k).vector) {
      if (vector->is_stale_on(host_device()))
        work.moves[host_side] += std::max(cost_of_moving(vector->bytes()) - vector->savings(), 0.0);
      // Going home is free: the user means it to be there.
      if (&vector->home().state() != &gpu && vector->is_stale_on(gpu))
        work.moves[gpu_side] += cost_of_moving(vector->bytes());
      continue;
    }
    std::uint64_t bytes = loop.footprint_of(k).read.size() + loop.footprint_of(k).written.size();
    if (loop.source_of(k).kind == module::source_kind::row_elements)
      bytes = packed_rows::bytes_in(loop.rows_of(k)) * (loop.writes(k) ? 2 : 1);
    work.is_queued &= bytes == 0;
    if (!gpu.is_zero_copy()) work.bytes += std::min(bytes, host_device().info().memory);
  }
  return work;
}

/// A move that no single call pays for is made once a streak of calls has lost several times its cost, so that moving
/// in vain adds little. Returns what each vector will have saved after this call.
std::vector<std::pair<storage*, double>> savings_after(const bound_call& loop, double regret) {
  constexpr double caution = 8;
  std::vector<std::pair<storage*, double>> all;
  for (std::size_t k = 0; regret > 0 && k < loop.code().buffers.size(); ++k) {
    storage* vector = loop.location_of(k).vector;
    if (vector != nullptr && !vector->is_exposed()) all.emplace_back(vector, vector->savings());
  }
  for (auto& [vector, seconds] : all) seconds += regret / caution / static_cast<double>(all.size());
  return all;
}

}  // namespace

device_state& choose_device(const detail::loop_call& call) {
  throw_if_error_was_left();
  // host_only overrides a default, as an argument would.
  if (call.host_only && call.target == nullptr) return host_device();
  device_state* named = named_device(call.target);
  if (named == nullptr) {
    if (call.image == nullptr) return host_device();
    device_state& best = automatic_device();
    return best.info().has_fp64 || loaded_module::of(call).code().fp64_site == module::none ? best : host_device();
  }
  if (named->is_host()) return *named;
  if (is_forked()) throw_forked(named->id());
  if (call.host_only) {
    throw argument_error(fmt::format("{}a host_only body was sent to {}; pass no device, or remove ferry::host_only",
                                     prefix(label_of(call.where)), named->id()));
  }
  if (call.image == nullptr) {
    throw build_error(
        fmt::format("{}{} was asked for, but this file was compiled without Ferry's plugin, so its loops "
                    "run only on the host; build it with `ferry c++`, or with ferry_target() in CMake",
                    prefix(label_of(call.where)), named->id()));
  }
  return *named;
}

void run_placed(const detail::loop_call& call, bool returns_value,
                const std::function<bool(bound_call&, device_state&)>& work) {
  device_state& best = choose_device(call);
  if (call.box.size() == 0) return;
  if (best.is_host() && is_tracing() && is_automatic(call))
    trace_note(best.id(), "by auto", label_of(call.where),
               automatic_device().is_host() ? "there is no GPU" : "the GPU has no fp64");
  bound_call loop(call);
  if (best.is_host() || !is_automatic(call)) {
    work(loop, best);
    return;
  }
  const workload load = workload_of(loop, best, returns_value);
  timed_choice choice(loaded_module::of(call).costs(), load, best, label_of(call.where));
  // The GPU's times include a wait, so calls that are left in its queue lose nothing.
  const bool is_awaited = best.take_sign_of_waiting() || !load.is_queued;
  const auto savings = savings_after(loop, is_awaited ? choice.regret() : 0);
  // Neither error changes any data.
  try {
    if (work(loop, choice.device())) choice.finish();
    for (const auto& [vector, seconds] : savings) vector->set_savings(seconds);
    return;
  } catch (const out_of_memory& full) {
    if (choice.device().is_host()) throw;
    choice.give_up(label_of(call.where), full.what());
  } catch (const build_error& failed) {
    choice.give_up(label_of(call.where), failed.what());
  }
  work(loop, choice.device());
}

void resume_on_host(const detail::loop_call& call, const std::function<void(bound_call&)>& work) {
  bound_call loop(call);
  if (!is_automatic(call) || automatic_device().is_host()) return work(loop);
  timed_choice choice(loaded_module::of(call).costs(), workload_of(loop, automatic_device(), true));
  work(loop);
  choice.finish();
}

}  // namespace ferry::runtime
