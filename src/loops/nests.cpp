#include "loops/nests.hpp"

#include <fmt/format.h>

#include <boost/container/small_vector.hpp>
#include <ferry/error.hpp>

#include "loops/skeletons.hpp"
#include "runtime/call/footprint_solver.hpp"
#include "support/settings.hpp"

namespace ferry::loops {
namespace {

bool takes_each() { return runtime::environment().schedule == runtime::settings::scheduling::each; }

/// Why no schedule is looked for. Empty if one is.
std::string_view reason_for_plain(const runtime::bound_call& bound, const runtime::device_info& device,
                                  const runtime::guard_plan& guards) {
  if (runtime::environment().schedule == runtime::settings::scheduling::plain) return "FERRY_SCHEDULE asks for it";
  if (device.speaks == runtime::language::host || (!has_room_for_tiles(device) && !takes_each()))
    return "a CPU runs a nest best as it is written";
  if (bound.code().runs_in_order) return "its iterations run one at a time";
  if (bound.guards().check || guards.variant.is_timed || !guards.variant.checked.empty()) return "it has guards";
  return bound.code().nest.obstacle;
}

/// Linked data has no one address. If it shares nothing, it is given a place apart from all else.
runtime::nests::buffer_place place_of(const runtime::bound_call& bound, std::size_t buffer) {
  const runtime::buffer_footprint& touches = bound.footprint_of(buffer);
  if (!bound.code().is_linked(buffer))
    return {runtime::address_of(bound.location_of(buffer).address), touches.touched(), touches.may_overrun};
  const auto& all = bound.linked()->buffers;
  bool is_shared = false;
  for (std::size_t other = 0; other < all.size(); ++other) {
    const runtime::byte_range captured =
        runtime::moved(bound.footprint_of(other).touched(), runtime::address_of(bound.location_of(other).address));
    is_shared |= other != buffer && (bound.writes(buffer) || bound.writes(other)) &&
                 (all[other].group == all[buffer].group || all[buffer].bytes.overlaps(captured));
  }
  constexpr std::int64_t far = module::offset_set::far;
  if (is_shared) return {0, {0, far}, true};
  return {static_cast<std::int64_t>(buffer + 1) * far, {0, all[buffer].bytes.size()}, true};
}

}  // namespace

runtime::nests::scheduler::choice nest_run::choose() const {
  boost::container::small_vector<runtime::nests::buffer_place, 32> buffers;
  for (std::size_t k = 0; k < bound_.code().buffers.size(); ++k) buffers.push_back(place_of(bound_, k));
  const detail::index_box& box = bound_.call().box;
  return runtime::loaded_module::of(bound_.call())
      .schedules()
      .choose({box,
               {runtime::to_intervals(box), bound_.bound().scalars()},
               {buffers.data(), buffers.size()},
               device_.info()});
}

const runtime::built_program* nest_run::build(const runtime::skeleton& kernel,
                                              const runtime::kernel_variant& variant) const {
  try {
    return &runtime::loaded_module::of(bound_.call()).program_for(device_, variant, kernel, bound_.call());
  } catch (const build_error& failed) {
    if (takes_each()) throw;
    if (runtime::is_tracing())
      runtime::trace_note(device_.id(), "schedule refused", runtime::label_of(bound_.call().where), failed.what());
  }
  return nullptr;
}

const runtime::built_program* nest_run::choose_program(runtime::guard_plan& guards) {
  const module::nest& nest = bound_.code().nest;
  if (nest.statements.empty() && nest.obstacle.empty()) return nullptr;
  if (const std::string_view reason = reason_for_plain(bound_, device_.info(), guards); !reason.empty()) {
    if (runtime::is_tracing()) trace(fmt::format("plain, since {}", reason));
    return nullptr;
  }
  while (true) {
    choice_ = choose();
    const runtime::nests::scheduled_call& way = *choice_.way;
    const runtime::built_program* program = nullptr;
    if (way.kernel != nullptr) {
      runtime::guard_plan suited = guards;
      if (!suited.suit_schedule(bound_, device_.info(), way.cost.steps_of_iteration, way.cost.steps_of_item)) {
        choice_ = {};
        if (runtime::is_tracing()) trace("plain, since only that can stop a long inner loop at Ctrl-C");
        return nullptr;
      }
      // The rivals are built now, side by side, so that later calls are not held up.
      runtime::loaded_module::of(bound_.call()).start_builds(device_, suited.variant, choice_.to_build);
      program = build(*way.kernel, suited.variant);
      for (const runtime::skeleton* rival : choice_.to_build) build(*rival, suited.variant);
      // NVIDIA's OpenCL says 256 of every kernel, and runs the size that one requires.
      if (program == nullptr || program->kernels.front()->largest_group() < std::min(way.group, 256U)) {
        runtime::loaded_module::of(bound_.call()).schedules().rule_out(choice_);
        continue;
      }
      guards = std::move(suited);
    }
    if (runtime::is_tracing()) trace((choice_.is_trial ? "a trial of " : "") + way.name);
    return program;
  }
}

void nest_run::trace(std::string_view schedule) const {
  runtime::trace_note(device_.id(), "schedule", runtime::label_of(bound_.call().where), schedule);
  if (choice_.way == nullptr) return;
  for (const auto& [site, reason] : choice_.way->serial_loops) {
    const module::site& place = bound_.code().sites[site];
    runtime::trace_note(device_.id(), "serial loop", {{}, place.file, static_cast<unsigned>(place.line)}, reason);
  }
}

void nest_run::launch(runtime::device_call& kernels, const detail::index_box& box) {
  const auto wait = [&] {
    runtime::after_first_write([&] { device_.driver().finish(); });
    return runtime::seconds_now();
  };
  // The next call may get another kernel.
  if (bound_.memo != nullptr && (choice_.is_trial || takes_each())) bound_.memo->is_repeatable = false;
  if (choice_.is_trial) seconds_ -= wait();
  if (choice_.way == nullptr || !choice_.way->grid) {
    launch_plain_(kernels, device_.info(), box);
  } else {
    const runtime::nests::nest_grid& grid = *choice_.way->grid;
    const int buffer = grid.aligned_buffer();
    const auto [shape, values] = grid.launch_for(box, buffer != module::none ? kernels.shift_of(buffer) : 0);
    kernels.launch(0, shape, values, box.size());
  }
  if (choice_.is_trial) seconds_ += wait();
}

void nest_run::finish() {
  if (choice_.is_trial) runtime::loaded_module::of(bound_.call()).schedules().record(choice_, seconds_);
}

}  // namespace ferry::loops
