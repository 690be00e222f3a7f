#include "recorder/describe.hpp"

#include <algorithm>
#include <stdexcept>

#include "recorder/accesses.hpp"
#include "recorder/printer.hpp"

namespace ferry::recorder {
namespace {

/// Whether the code is so short that a work-item should run it for several indices.
bool is_light(const tape& steps) {
  constexpr int cost_of_math = 24;
  constexpr int most_light_cost = 160;
  int cost = 0;
  int hooks = 0;
  for (const step& each : steps) {
    if (each.what == action::begin_loop) return false;
    hooks += each.what == action::begin_hook ? 1 : 0;
    const bool is_copy = each.operation() == "convert" && steps[each.operands[0]].type == each.type;
    cost += (hooks == 1 && !is_copy ? 1 : 0) + (each.is_call() ? cost_of_math : 0);
  }
  return cost <= most_light_cost;
}

std::vector<std::string> dialect_parts_for(const tape& steps) {
  std::vector<std::string> parts;
  for (const step& each : steps) {
    if (!each.is_atomic()) continue;
    const std::string part = "atomics_" + atomic_kind(each.type);
    if (std::ranges::count(parts, part) == 0) parts.push_back(part);
  }
  return parts;
}

}  // namespace

module::module describe(const tape& steps, std::size_t parameters, const std::vector<recorded_buffer>& buffers,
                        const module::loop_traits& traits) {
  std::vector<detail::hook_kind> hooks;
  for (const step& each : steps) {
    if (each.what == action::begin_hook) hooks.push_back(static_cast<detail::hook_kind>(each.value));
  }
  if (!std::ranges::equal(hooks, module::hooks_of(traits.kind)))
    throw std::logic_error("the recorded hooks are not those of the loop's kind");
  constexpr std::int64_t word = sizeof(std::uint64_t);
  const bool has_back_edges = std::ranges::count(steps, action::leave_loop_unless, &step::what) > 0;
  module::module made{
      .hooks = {.functions = text_of(steps), .needs = dialect_parts_for(steps), .has_back_edges = has_back_edges},
      .kind = traits.kind,
      .scan = traits.scan,
      .sort = traits.sort,
      .rank = steps.front().operands[0],
      .value_size = traits.value_size,
      .value_alignment = static_cast<int>(traits.value_alignment),
      .commutes = traits.commutes,
      .is_light = is_light(steps),
      .fp64_site = std::ranges::count(steps, dtype::float64, &step::type) > 0 ? 0 : module::none,
      .sources = {{}},
      .sites = {{}}};
  std::int64_t offset = word;
  for (; made.scalars.size() < parameters; offset += word) made.scalars.push_back({.source = 0, .offset = offset});
  std::vector<bool> is_vector;
  for (const auto& [memory, is_written] : buffers) {
    is_vector.push_back(memory.storage != nullptr);
    made.buffers.push_back(
        {static_cast<int>(made.sources.size()), is_written ? module::role::may_write : module::role::read});
    made.sources.push_back({.name = is_vector.back() ? "ferry::vector"
                                    : is_written     ? "output"
                                                     : "input",
                            .kind = module::source_kind::pointer,
                            .parent = 0,
                            .offset = offset,
                            .extent = module::extent_kind::argument,
                            .extent_offset = offset + word,
                            .size = 1});
    offset += sizeof memory;
  }
  made.sources.front().size = offset;
  list_accesses(steps, made, traits, is_vector);
  return made;
}

}  // namespace ferry::recorder
