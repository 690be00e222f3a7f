#include "runtime/launch/placement.hpp"

#include <fmt/format.h>

#include <ferry/error.hpp>

#include "runtime/devices/device.hpp"
#include "runtime/devices/interrupts.hpp"
#include "runtime/devices/registry.hpp"
#include "runtime/launch/timed_choice.hpp"
#include "runtime/launch/workload.hpp"
#include "support/os/process.hpp"

namespace ferry::runtime {
namespace {

bool is_automatic(const detail::loop_call& call) {
  return call.image != nullptr && named_device(call.target) == nullptr;
}

/// A walk over a large tree may take far longer than a loop that looks at a few nodes. So it gets about the time that
/// the loop is likely to take on the host, and that earlier calls have taken there. False if that is too little.
bool follow_links_if_worthwhile(bound_call& loop, const device_state& gpu) {
  constexpr double least_seconds = 1e-3;
  constexpr double seconds_a_pointer = 30e-9;
  constexpr double seconds_a_step = 0.3e-9;
  constexpr double usual_trips = 16;
  const module::module& code = loop.code();
  if (code.links.empty()) return true;
  auto steps = static_cast<double>(code.steps);
  for (const module::inner_loop& inner : code.hooks.loops) {
    auto own = usual_trips * static_cast<double>(inner.steps);
    for (int outer = inner.parent; outer != module::none; outer = code.hooks.loops[outer].parent) own *= usual_trips;
    steps += own;
  }
  link_cache& walks = loaded_module::of(loop.call()).links();
  const double guess =
      steps * seconds_a_step * static_cast<double>(loop.call().box.size()) / host_device().info().compute_units;
  const auto pointers =
      static_cast<std::uint64_t>(std::min(least_seconds + guess + walks.seconds_on_host, 1e6) / seconds_a_pointer);
  const bool is_tried = pointers >= 2 * walks.too_few_pointers;
  if (is_tried && loop.follow_links({.may_protect = !gpu.is_zero_copy(), .most_pointers = pointers})) {
    walks.too_few_pointers = 0;
    walks.seconds_on_host = 0;
    return true;
  }
  if (is_tried) walks.too_few_pointers = pointers;
  if (is_tracing())
    trace_note(host_device().id(), "by auto", label_of(loop.call().where),
               "following its pointers would take longer than the loop");
  return false;
}

void run_without_walk(const bound_call& loop, const std::function<void()>& work) {
  const double start = seconds_now();
  work();
  loaded_module::of(loop.call()).links().seconds_on_host += seconds_now() - start;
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

device_state& unless_unsuited(const bound_call& loop, device_state& best) {
  if (best.is_host() || !is_automatic(loop.call())) return best;
  std::string problem = loop.unknown_bounds();
  if (const linked_data* linked = loop.linked();
      problem.empty() && linked != nullptr && linked->unbounded_buffer != module::none)
    problem = fmt::format("a pointer from '{}' leads into memory of unknown size",
                          loop.source_of(linked->unbounded_buffer).name);
  if (problem.empty() && loop.code().runs_in_order) problem = "its iterations must run one at a time";
  if (problem.empty()) return best;
  if (is_tracing()) trace_note(host_device().id(), "by auto", label_of(loop.call().where), problem);
  return host_device();
}

namespace {

void place_and_run(const detail::loop_call& call, device_state& best, bool returns_value, call_memo* memo,
                   std::optional<binding> bound, const std::function<bool(bound_call&, device_state&)>& work) {
  if (best.is_host() && is_tracing() && is_automatic(call))
    trace_note(best.id(), "by auto", label_of(call.where),
               automatic_device().is_host() ? "there is no GPU" : "the GPU has no fp64");
  bound_call loop(call, std::move(bound));
  if (!best.is_host() && is_automatic(call) && !follow_links_if_worthwhile(loop, best))
    return run_without_walk(loop, [&] { work(loop, host_device()); });
  if (device_state& able = unless_unsuited(loop, best); able.is_host() || !is_automatic(call)) {
    loop.memo = memo;
    work(loop, able);
    return;
  }
  const data_costs costs(loop, best, returns_value);
  timed_choice choice(loaded_module::of(call).costs(), costs.work(), best, label_of(call.where));
  const bool is_awaited = best.take_sign_of_waiting() || !costs.work().is_queued;
  if (memo != nullptr && choice.is_routine()) {
    memo->gain = choice.gain();
    loop.memo = memo;
  }
  // Neither error changes any data.
  try {
    if (work(loop, choice.device())) choice.finish();
    costs.record(choice.place(), choice.gain(), is_awaited);
    return;
  } catch (const out_of_memory& full) {
    if (choice.device().is_host()) throw;
    choice.give_up(label_of(call.where), full.what());
  } catch (const build_error& failed) {
    choice.give_up(label_of(call.where), failed.what());
  }
  loop.memo = nullptr;
  if (memo != nullptr) memo->is_repeatable = false;
  work(loop, choice.device());
}

/// Only a call with no guard and no observer has nothing to do but launch.
bool may_use_memos(const device_state& best) {
  const guard_settings asked = guards();
  return !best.is_host() && !best.is_zero_copy() && !asked.check && asked.timeout == 0 && !is_tracing() &&
         !interruptible_call::count_at_start();
}

/// `auto` must see a call that follows a look at its data, or a wait that it may be the cause of.
bool repeat_by_auto(const call_memo& memo, device_state& gpu) {
  const auto was_taken = [](const call_memo::block_use& each) { return each.data->history.times_taken != 0; };
  if (std::ranges::any_of(memo.blocks, was_taken) || (memo.gain < 0 && gpu.has_sign_of_waiting()) || !memo.repeat(gpu))
    return false;
  gpu.take_sign_of_waiting();
  record_repeat(memo);
  return true;
}

}  // namespace

void run_placed(detail::loop_call call, bool returns_value,
                const std::function<bool(bound_call&, device_state&)>& work) {
  call.where = promise_scope::line_or(call.where);
  device_state& best = choose_device(call);
  if (call.box.size() != 0) place_and_run(call, best, returns_value, nullptr, std::nullopt, work);
}

bool run_placed_or_repeat(detail::loop_call call, const std::function<bool(bound_call&, device_state&)>& work) {
  call.where = promise_scope::line_or(call.where);
  device_state& best = choose_device(call);
  if (call.box.size() == 0) return false;
  call_memos::answer found;
  if (may_use_memos(best)) {
    loaded_module& loaded = loaded_module::of(call);
    const bool is_named = !is_automatic(call);
    found = loaded.memos().look_up(loaded.code(), call, best, is_named);
    if (found.known != nullptr && (is_named ? found.known->repeat(best) : repeat_by_auto(*found.known, best)))
      return true;
  }
  place_and_run(call, best, false, found.to_fill.get(), std::move(found.bound), work);
  if (found.to_fill != nullptr) loaded_module::of(call).memos().keep(std::move(found.to_fill));
  return false;
}

host_timer::host_timer(bound_call& loop, std::size_t parts) : parts_(static_cast<double>(parts)) {
  if (!is_automatic(loop.call()) || automatic_device().is_host() || !loop.unknown_bounds().empty()) return;
  loaded_module& loaded = loaded_module::of(loop.call());
  if (follow_links_if_worthwhile(loop, automatic_device())) {
    history_ = &loaded.costs();
    work_ = data_costs(loop, automatic_device(), loop.code().kind == module::loop_kind::reduction).work();
  } else {
    walks_ = &loaded.links();
  }
  start_ = seconds_now();
}

void host_timer::finish() const {
  if (history_ != nullptr) history_->record(work_, host_side, (seconds_now() - start_) / parts_);
  if (walks_ != nullptr) walks_->seconds_on_host += seconds_now() - start_;
}

void resume_on_host(detail::loop_call call, const std::function<void(bound_call&)>& work) {
  call.where = promise_scope::line_or(call.where);
  bound_call loop(call);
  const host_timer timer(loop);
  work(loop);
  timer.finish();
}

}  // namespace ferry::runtime
