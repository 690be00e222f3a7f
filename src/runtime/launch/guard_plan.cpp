#include "runtime/launch/guard_plan.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <ferry/error.hpp>

#include "module/turns.hpp"
#include "runtime/devices/interrupts.hpp"
#include "runtime/kernels/polling.hpp"

namespace ferry::runtime {
namespace {

/// What a device does in some tenths of a second, at worst.
struct pace {
  pace(const module::module& code, const device_info& device) {
    constexpr double items_of_a_gpu_unit = 2048;
    constexpr double items_of_a_group = 256;
    steps_of_all = device.compute_units * (device.is_gpu ? items_of_a_gpu_unit * 0x1p24 : 0x1p29);
    // A CPU takes a group's items in turns, so none ends before all do.
    steps_of_one = device.is_gpu ? 0x1p24 : 0x1p29 / (code.has_groups() ? items_of_a_group : 1);
  }

  double steps_of_all;
  double steps_of_one;
};

/// There are few weights, so that calls of other sizes mostly share a kernel.
int weight_of(double steps_of_a_trip) {
  int weight = 1;
  while (weight < polling::fuel && weight * polling::steps_for_fuel < steps_of_a_trip) weight *= 32;
  return weight;
}

struct polled_loops {
  std::vector<int> weights;  ///< empty if none is polled
  double steps = 0;          ///< the most that an iteration takes before it ends or first looks
};

polled_loops choose_polls(const bound_call& loop, const pace& device) {
  const module::module& code = loop.code();
  const std::vector<double> trips = loaded_module::of(loop.call()).trips()(loop.bound(), loop.call().box);
  polled_loops chosen{.steps = static_cast<double>(code.steps)};
  std::vector<double> inside(trips.size());
  double before_a_look = 0;
  for (std::size_t k = trips.size(); k-- > 0;) {
    const module::inner_loop& inner = code.hooks.loops[k];
    const double trip = static_cast<double>(inner.steps) + inside[k];
    if (trips[k] * trip <= device.steps_of_one) {
      (inner.parent == module::none ? chosen.steps : inside[inner.parent]) += trips[k] * trip;
      continue;
    }
    chosen.weights.resize(trips.size());
    chosen.weights[k] = weight_of(trip);
    before_a_look = std::max(before_a_look, trip * std::max(polling::first_fuel / chosen.weights[k], 1));
  }
  chosen.steps += before_a_look;
  return chosen;
}

bool has_room_for_parameters(const module::module& code, const kernel_variant& variant, const device_info& device) {
  constexpr std::size_t other_buffers = 3;  // the report, the count of interrupts, and a reduction's partials
  return sizeof(std::uint64_t) * (code.buffers.size() + other_buffers + value_layout(code, variant).size) <=
         device.most_parameter_bytes;
}

}  // namespace

std::vector<bool> unproved_buffers(const bound_call& loop) {
  std::vector<bool> unproved(loop.code().buffers.size());
  for (std::size_t k = 0; k < unproved.size(); ++k) unproved[k] = loop.footprint_of(k).may_overrun;
  if (std::ranges::count(unproved, true) == 0 && !loop.code().hooks.may_leave_own_arrays) return {};
  return unproved;
}

guard_plan::guard_plan(const bound_call& loop, device_state& device, bool checks_indices, std::size_t locals) {
  const module::module& code = loop.code();
  const device_info& info = device.info();
  variant.takes_turns = module::takes_turns(code.hooks);
  variant.is_timed = loop.is_timed();
  if (variant.is_timed && !info.features.has_clock && !info.sees_host_writes) {
    throw argument_error(
        fmt::format("{}a kernel on {} can see neither a clock nor the host's memory, so no timeout can end it; unset "
                    "FERRY_TIMEOUT, or use another device",
                    prefix(label_of(loop.call().where)), device.id()));
  }
  variant.checked = checks_indices && !loop.guards().check ? unproved_buffers(loop) : loop.checked_buffers();
  if (!variant.checked.empty()) variant.locals = locals;

  const std::optional<std::uint32_t> count = interruptible_call::count_at_start();
  if (!count && variant.checked.empty()) return;
  const pace speed(code, info);
  // Ferry's own array operations are recorded, and run to their end.
  if (code.steps == 0) {
    constexpr double usual_steps = 64;
    backlog = count ? usual_steps / speed.steps_of_all : 0;
    return;
  }
  auto [weights, steps] = choose_polls(loop, speed);
  if (variant.is_guarded() && !variant.is_timed) variant.weights = weights;
  if (!count) return;

  const auto iterations = static_cast<double>(loop.call().box.size());
  constexpr double worth_a_look = 4096;
  const bool may_skip_items = !code.has_barriers || info.features.barriers_skip_ended_items;
  const bool polls_items = may_skip_items && steps >= worth_a_look && iterations * steps > speed.steps_of_all;
  if (polls_items || !weights.empty()) {
    kernel_variant stoppable = variant;
    stoppable.is_stoppable = true;
    stoppable.polls_items = polls_items;
    if (!variant.is_timed) stoppable.weights = std::move(weights);
    if (has_room_for_parameters(code, stoppable, info) && device.interrupt_word() != nullptr)
      variant = std::move(stoppable);
  }
  const double steps_of_a_look = info.is_gpu ? 2048 : 128;  // all of a GPU's items read the same word
  const double most = speed.steps_of_all / (variant.polls_items ? steps_of_a_look : steps);
  // A call too small to fill the device still takes as long as one iteration does.
  backlog = std::max(1 / most, variant.polls_items ? 0 : steps / speed.steps_of_one / iterations);
  if (iterations > most) slice = std::max<std::uint64_t>(static_cast<std::uint64_t>(most), info.compute_units);
  if (variant.is_stoppable || is_sliced()) interrupts = count;
}

bool guard_plan::suit_schedule(const bound_call& loop, const device_info& device, double steps, double steps_of_item) {
  const std::optional<std::uint32_t> count = interruptible_call::count_at_start();
  const pace speed(loop.code(), device);
  if (variant.is_timed || !variant.checked.empty() || (count && steps_of_item > speed.steps_of_one)) return false;
  variant = {.are_apart = variant.are_apart};
  if (!count) return true;
  const auto iterations = static_cast<double>(loop.call().box.size());
  const double most = std::max(speed.steps_of_all / steps, 1.0);
  backlog = std::max(1 / most, steps_of_item / speed.steps_of_one / iterations);
  slice = iterations > most ? static_cast<std::uint64_t>(most) : std::numeric_limits<std::uint64_t>::max();
  interrupts = is_sliced() ? count : std::nullopt;
  return true;
}

}  // namespace ferry::runtime
