#include "runtime/call/footprint_solver.hpp"

#include <algorithm>
#include <map>
#include <queue>
#include <set>

namespace ferry::runtime {
namespace {

using module::box;
using module::none;
using module::wide;

wide length(const module::interval& range) { return range.high - range.low + 1; }

/// Far past any real memory, and far from overflowing when an address is added.
std::int64_t clamped(wide offset) {
  constexpr wide far = wide{1} << 60;
  return static_cast<std::int64_t>(std::clamp(offset, -far, far));
}

/// Bit k of `which` picks the high end of dimension k. Nothing if that repeats another corner.
std::optional<box> corner(box part, unsigned which) {
  for (module::interval& range : part) {
    if ((which & 1) != 0 && range.is_single()) return std::nullopt;
    range.low = range.high = (which & 1) != 0 ? range.high : range.low;
    which >>= 1;
  }
  return part;
}

}  // namespace

box to_intervals(const detail::index_box& given) {
  box indices;
  for (std::size_t k = 0; k < given.rank; ++k) {
    const wide first = static_cast<std::int64_t>(given.first[k]);
    indices[k] = {first, first + given.count[k] - 1};
  }
  return indices;
}

/// A lower bound of `sign * offset`, or nothing if the access never happens there.
std::optional<footprint_solver::extreme> footprint_solver::bound_over(const module::access& access, const box& part,
                                                                      int sign) {
  values_.run(access.nodes, part);
  const bool happens = access.guard_is_complete && (access.guard == none || values_[access.guard].is_true());
  if (!values_.assume(access.nodes, part, access.guard)) return std::nullopt;
  const module::interval& offset = values_[access.offset];
  return extreme{sign > 0 ? offset.low : -offset.high, happens && offset.is_single()};
}

/// Whether an iteration meets the bound with each of its inner loops on its first trip or its last.
bool footprint_solver::is_met_on_some_trip(const module::access& access, const box& point, int sign, wide bound) {
  std::set<std::int64_t> loops;
  for (const module::node& at : access.nodes) {
    if (at.op == module::operation::counter) loops.insert(at.value);
  }
  constexpr std::size_t most_loops = 4;
  if (!access.trips_are_exact || loops.empty() || loops.size() > most_loops) return false;
  bool is_met = false;
  for (unsigned choice = 0; choice < 1U << loops.size() && !is_met; ++choice) {
    std::vector<std::int64_t> at_last_trip;
    for (unsigned bit = 0; const std::int64_t loop : loops) {
      if ((choice >> bit++ & 1) != 0) at_last_trip.push_back(loop);
    }
    values_.pin_counters(std::move(at_last_trip));
    const auto found = bound_over(access, point, sign);
    is_met = found && found->is_exact && found->bound == bound;
  }
  values_.pin_counters(std::nullopt);
  return is_met;
}

/// Interval arithmetic gives a bound, which a guard or an unsigned wrap can leave loose. So this halves the box with
/// the lowest bound until a corner attains it. A linear index is settled by the first box.
std::optional<footprint_solver::extreme> footprint_solver::search(const module::access& access, int sign) {
  struct candidate {
    wide bound;
    int depth;
    box part;
    bool operator<(const candidate& other) const { return std::tie(other.bound, depth) < std::tie(bound, other.depth); }
  };
  std::priority_queue<candidate> open;
  const auto consider = [&](const box& part, int depth) {
    if (const auto found = bound_over(access, part, sign)) open.push({found->bound, depth, part});
  };
  consider(indices_, 0);
  constexpr int most_splits = 128;
  for (int splits = 0; !open.empty(); ++splits) {
    auto [bound, depth, part] = open.top();
    open.pop();
    for (unsigned which = 0; which < 8; ++which) {
      const auto point = corner(part, which);
      const auto attained = point ? bound_over(access, *point, sign) : std::nullopt;
      if (!point || !attained || attained->bound != bound) continue;
      return extreme{bound, attained->is_exact || is_met_on_some_trip(access, *point, sign, bound)};
    }
    module::interval& longest = *std::ranges::max_element(part, {}, length);
    if (splits == most_splits || longest.is_single()) return extreme{bound, false};
    const module::interval whole = longest;
    const wide middle = whole.low + (whole.high - whole.low) / 2;
    longest = {whole.low, middle};
    consider(part, depth + 1);
    longest = {middle + 1, whole.high};
    consider(part, depth + 1);
  }
  return std::nullopt;
}

footprint_solver::footprint footprint_solver::footprint_of(const module::access& access) {
  const auto first = search(access, 1);
  const auto last = first ? search(access, -1) : std::nullopt;
  if (!first || !last) return {};
  return {{clamped(first->bound), clamped(access.size - last->bound)}, first->is_exact, last->is_exact};
}

byte_range footprint_solver::rough_footprint_of(const module::access& access) {
  if (!bound_over(access, indices_, 1)) return {};
  return {clamped(values_[access.offset].low), clamped(values_[access.offset].high + access.size)};
}

range_set footprint_solver::overwritten(const module::buffer& buffer) {
  // Stores with equal strides, such as those to one element's fields, count as one wider store.
  using step = std::pair<wide, wide>;  // a stride, and how often it is taken
  std::map<std::array<step, 3>, range_set> lattices;
  for (const module::access& store : buffer.accesses) {
    if (store.reads || !store.guard_is_complete || !module::is_linear(store.nodes, store.offset)) continue;
    values_.run(store.nodes, indices_);
    if (values_.wrapped(store.offset) || (store.guard != none && !values_[store.guard].is_true())) continue;

    const auto offset_at = [&](unsigned which) {
      values_.run(store.nodes, corner(indices_, which).value_or(indices_));
      return values_[store.offset].low;
    };
    const wide origin = offset_at(0);
    wide lowest = origin;
    std::array<step, 3> steps{};
    for (unsigned k = 0; k < 3; ++k) {
      if (indices_[k].is_single()) continue;
      const wide moved = offset_at(1U << k) - origin;
      const wide count = length(indices_[k]) - 1;
      lowest += std::min<wide>(moved, 0);
      steps[k] = {std::max(moved, -moved) / count, count};
    }
    std::ranges::sort(steps);
    lattices[steps].add({clamped(lowest), clamped(lowest + store.size)});
  }

  range_set covered;
  for (const auto& [steps, first_cells] : lattices) {
    for (const byte_range& cell : first_cells) {
      wide size = cell.size();
      for (const auto& [stride, count] : steps) {
        if (stride > size) break;
        size += stride * count;
      }
      const bool has_gaps = std::ranges::any_of(steps, [&](const step& each) { return each.first > size; });
      if (!has_gaps) covered.add({cell.begin, clamped(cell.begin + size)});
    }
  }
  return covered;
}

}  // namespace ferry::runtime
