#include "module/most_steps.hpp"

#include <charconv>

namespace ferry::module {
namespace {

/// Zero if there is no constant bound.
double most_trips_of(const access& trips) {
  if (trips.offset == none) return 0;
  const node& counter = trips.nodes[trips.offset];
  if (counter.op != operation::counter || counter.operands[0] == none) return 0;
  const node& last = trips.nodes[counter.operands[0]];
  return last.op == operation::constant && last.value >= 0 ? static_cast<double>(last.value) + 1 : 0;
}

}  // namespace

std::int64_t most_steps_of(const module& code) {
  constexpr double largest_of_use = 1e15;
  auto steps = static_cast<double>(code.steps);
  std::vector<double> trips;
  for (const inner_loop& loop : code.hooks.loops) {
    trips.push_back(most_trips_of(loop.trips) * (loop.parent != none ? trips[loop.parent] : 1));
    if (trips.back() == 0) return 0;
    steps += trips.back() * static_cast<double>(loop.steps);
  }
  return steps > 0 && steps < largest_of_use ? static_cast<std::int64_t>(steps) : 0;
}

std::int64_t most_steps_in(std::string_view text) {
  // A string's own quotes are escaped, so only the key itself matches.
  const std::string key = '"' + std::string(most_steps_key) + "\":";
  const std::size_t at = text.find(key);
  std::int64_t steps = 0;
  if (at != std::string_view::npos) std::from_chars(text.data() + at + key.size(), text.data() + text.size(), steps);
  return steps;
}

}  // namespace ferry::module
