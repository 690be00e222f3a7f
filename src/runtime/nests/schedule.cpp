#include "runtime/nests/schedule.hpp"

#include <fmt/format.h>

#include <set>

namespace ferry::runtime::nests {
namespace {

dimension_set dimensions_where(const schedule& plan, const auto& holds) {
  dimension_set found = 0;
  for (std::size_t k = 0; k < plan.dimensions.size(); ++k) found |= holds(plan.dimensions[k]) ? 1U << k : 0;
  return found;
}

}  // namespace

unsigned schedule::group() const {
  unsigned items = 1;
  for (const dimension& each : dimensions) items *= each.items;
  return items;
}

dimension_set schedule::tiled() const {
  return dimensions_where(*this, [](const dimension& each) { return each.tile() > 1; });
}

dimension_set schedule::copied() const {
  return dimensions_where(*this, [](const dimension& each) { return each.copies > 1; });
}

unsigned schedule::copies_in(dimension_set some) const {
  unsigned copies = 1;
  for (std::size_t k = 0; k < dimensions.size(); ++k) copies *= (some >> k & 1) != 0 ? dimensions[k].copies : 1;
  return copies;
}

int schedule::lanes() const { return dimensions.back().is_lanes ? static_cast<int>(dimensions.size()) - 1 : none; }

const team_loop* schedule::team_loop_for(int loop) const {
  const auto found = std::ranges::find(team_loops, loop, &team_loop::loop);
  return found != team_loops.end() ? &*found : nullptr;
}

const stage* schedule::stage_for(int load) const {
  const auto found = std::ranges::find(stages, load, &stage::load);
  return found != stages.end() ? &*found : nullptr;
}

bool schedule::goes_to_private_copy(int number) const {
  return tree[number].kind == statement_kind::access && private_copies.contains(tree.access(number).buffer) &&
         tree.access(number).updates_as != module::update_kind::other;
}

bool schedule::needs_whole_group(int loop) const {
  if (const team_loop* shared = team_loop_for(loop)) return shared->carries();
  return std::ranges::any_of(tree[loop].body, [&](int each) {
    const statement_kind kind = tree[each].kind;
    return kind == statement_kind::barrier || stage_for(each) != nullptr ||
           (kind == statement_kind::loop && needs_whole_group(each));
  });
}

std::uint64_t schedule::size_of(int number, const nest_facts& facts) const {
  const dimension& own = dimensions[number];
  if (own.axis != none) return facts.size_of(facts.axes()[own.axis]);
  std::uint64_t size = 1;
  for (const int loop : own.loops)
    size = std::max(size, facts.trips(loop).most.value_or(static_cast<std::uint64_t>(facts.trips(loop).usual)));
  return size;
}

std::int64_t schedule::stride_of(int access, int number, const nest_facts& facts) const {
  const dimension& own = dimensions[number];
  if (own.axis != none) return facts.stride_along(tree[access].number, own.axis);
  std::int64_t stride = 0;
  for (const int loop : own.loops) stride += facts.stride_in(tree[access].number, loop);
  return own.is_reversed ? -stride : stride;
}

std::vector<dimension_set> schedule::variances(std::span<const int> assumed) const {
  std::vector<dimension_set> varies(tree.size());
  std::vector<dimension_set> of_guards(tree.size());  // with those of the loops round it
  const auto of_all = [&](const std::vector<int>& some) {
    dimension_set all = 0;
    for (const int each : some) all |= varies[each];
    return all;
  };
  const dimension_set of_lanes = lanes() != none ? 1U << lanes() : 0;
  // An iteration that waits for the whole group skips even the loads that all have in common.
  if (uneven_loop != none) of_guards[root] = tiled() & ~of_lanes;
  const auto variance_of = [&](int number) -> dimension_set {
    const statement& at = tree[number];
    const int loop = tree.parent(number);
    const bool is_shared = team_loop_for(loop) != nullptr;
    of_guards[number] = of_all(at.guard) | of_guards[loop] | (is_shared ? varies[loop] | of_lanes : 0);
    if (has(assumed, number)) return 0;
    if (stage_for(number) != nullptr) return varies[at.operands[0]] | (loop == root ? tiled() : 0);
    if (tree.has_effect(number) && at.kind != statement_kind::barrier) return tiled();
    switch (at.kind) {
      case statement_kind::position: return 1U << at.number;
      case statement_kind::counter: return is_shared ? of_lanes : 0;
      case statement_kind::carried: return of_all(at.operands) | varies[loop] | (is_shared ? of_guards[number] : 0);
      case statement_kind::result: {
        // An item that does not enter the loop keeps the first value.
        const int source = tree.parent(at.operands[0]);
        return (of_all(at.operands) & (team_loop_for(source) != nullptr ? ~of_lanes : ~0U)) | of_guards[source];
      }
      case statement_kind::loop:
        if (team_loop_for(number) != nullptr) return varies[at.operands[0]];
        return of_all(at.operands) | (tree.is_counted(number) ? 0 : of_guards[number]);
      default: return of_all(at.operands) | (is_speculable(at) ? 0 : of_guards[number]);
    }
  };
  const std::vector<int> all = tree.inside(root);
  for (bool has_grown = true; std::exchange(has_grown, false);) {
    for (const int each : all) {
      const dimension_set now = variance_of(each);
      has_grown |= std::exchange(varies[each], now) != now;
    }
  }
  return varies;
}

std::vector<int> schedule::early_bounds() const {
  std::vector<int> early = bounds;
  std::erase_if(early, [&](int term) {
    if (tree.parent(term) != root) return true;
    std::vector<int> pending{term};
    for (std::set<int> seen; !pending.empty();) {
      const statement& at = tree[pending.back()];
      pending.pop_back();
      if (!is_pure(at) && at.kind != statement_kind::position) return true;
      std::ranges::copy_if(at.operands, std::back_inserter(pending),
                           [&](int each) { return seen.insert(each).second; });
    }
    return false;
  });
  return early;
}

bool schedule::is_computable_anywhere(int number, int loop, std::span<const dimension_set> variance) const {
  std::vector<int> pending{number};
  for (std::set<int> seen; !pending.empty();) {
    const int next = pending.back();
    pending.pop_back();
    const statement& at = tree[next];
    const bool is_in_strip = loop != root && tree.parent(next) == loop;
    if ((!is_in_strip && (variance[next] & tiled()) == 0) || !seen.insert(next).second) continue;
    if (!is_pure(at) && at.kind != statement_kind::position && at.kind != statement_kind::counter) return false;
    pending.insert(pending.end(), at.operands.begin(), at.operands.end());
  }
  return true;
}

std::string schedule::describe(const nest_facts& facts) const {
  const auto line_of = [&](int loop) { return facts.code().sites[facts.nest().loops[loop].site].line; };
  const auto name_of = [&](const dimension& each) {
    if (each.axis != none) {
      const index_axis& axis = facts.axes()[each.axis];
      const bool is_whole = axis.weight == 1 && axis.radix == 0;
      return is_whole ? fmt::format("index {}", axis.index) : fmt::format("digit {} of the index", each.axis);
    }
    std::set<int> lines;
    for (const int loop : each.loops) lines.insert(line_of(loop));
    return fmt::format("the loop{} at line {}", each.loops.size() > 1 ? "s" : "", fmt::join(lines, " and "));
  };
  std::vector<std::string> parts;
  for (const int number : order) {
    const dimension& each = dimensions[number];
    parts.push_back(fmt::format("{} over {} {}{}", name_of(each), each.items, each.is_lanes ? "lanes" : "items",
                                each.copies > 1 ? fmt::format(" x {}", each.copies) : ""));
  }
  for (const team_loop& each : team_loops) {
    if (!each.carries()) continue;
    parts.push_back(
        fmt::format("line {} folded in {} order", line_of(tree[each.loop].number), each.is_in_order ? "its" : "any"));
  }
  if (uneven_loop != none) parts.push_back(fmt::format("a whole group for over {} trips", long_trips));
  if (!stages.empty()) {
    parts.push_back(fmt::format("{} staged in local memory{}",
                                stages.size() > 1 ? fmt::format("{} loads", stages.size()) : "a load",
                                strip > 0 ? fmt::format(" for {} trips", strip) : ""));
  }
  for (const auto& [buffer, bytes] : private_copies)
    parts.push_back(fmt::format("a private copy of '{}'", facts.name_of(buffer)));
  for (const auto& [scalar, value] : constants)
    parts.push_back(fmt::format("built for {} = {}", facts.code().scalars[scalar].name, value));
  return fmt::format("{}", fmt::join(parts, ", "));
}

bool may_meet_in(const nest_tree& tree, nest_facts& facts, int access, int loop) {
  return std::ranges::any_of(tree.inside(loop, statement_kind::access),
                             [&](int other) { return facts.may_meet({tree[access].number, tree[other].number}); });
}

}  // namespace ferry::runtime::nests
