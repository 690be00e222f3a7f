#include "runtime/nests/sharing.hpp"

#include <bit>
#include <limits>

namespace ferry::runtime::nests {
namespace {

using module::update_kind;

class stage_finder {
 public:
  stage_finder(schedule& plan, nest_facts& facts)
      : plan_(plan), tree_(plan.tree), facts_(facts), variances_(plan.variances()) {}

  /// Another item will make the load, at another time.
  bool can_stage(int load, dimension_set sides) {
    const int loop = tree_.parent(load);
    if (tree_.has_effect(load) || tree_.access(load).buffer == none) return false;
    std::vector<int> inputs = tree_[load].guard;
    inputs.push_back(tree_[load].operands[0]);
    const auto is_computable = [&](int each) {
      return (variances_[each] & plan_.tiled() & ~sides) == 0 && plan_.is_computable_anywhere(each, loop, variances_);
    };
    return std::ranges::all_of(inputs, is_computable) && !may_meet_in(tree_, facts_, load, root);
  }

  /// Takes the innermost loops that have such loads. Returns whether there was one.
  bool stage_in(int outer) {
    constexpr double few_trips = 4;
    bool has_staged = false;
    for (const int loop : tree_.in_body(outer, statement_kind::loop)) {
      if (!tree_.is_counted(loop) || tree_[loop].operands.size() > 1 || (variances_[loop] & plan_.tiled()) != 0)
        continue;
      has_staged |= stage_in(loop) || (facts_.trips(tree_[loop].number).usual > few_trips && stage_loads_of(loop));
    }
    return has_staged;
  }

  std::int64_t distance(int load, int dimension) const {
    const std::int64_t stride = dimension == stage::strip
                                    ? facts_.stride_in(tree_[load].number, tree_[tree_.parent(load)].number)
                                    : plan_.stride_of(load, dimension, facts_);
    return stride != 0 ? std::abs(stride) : std::numeric_limits<std::int64_t>::max();
  }

 private:
  bool stage_loads_of(int loop) {
    const std::size_t before = plan_.stages.size();
    for (const int load : tree_.in_body(loop, statement_kind::access)) {
      const dimension_set sides = variances_[tree_[load].operands[0]] & plan_.tiled();
      if (sides == plan_.tiled() || !can_stage(load, sides)) continue;
      stage& made = plan_.stages.emplace_back(stage{load, {stage::strip}});
      if (sides == 0) continue;
      made.sides = {std::countr_zero(sides), stage::strip};
      made.fastest = distance(load, stage::strip) < distance(load, made.sides[0]) ? 1 : 0;
    }
    return plan_.stages.size() > before;
  }

  schedule& plan_;
  const nest_tree& tree_;
  nest_facts& facts_;
  const std::vector<dimension_set> variances_;
};

/// Whether these are functions of a loop's counter, and of what is known before the loop round it.
bool follow_from_counter(const nest_tree& tree, std::vector<int> values, int loop) {
  for (std::size_t k = 0; k < values.size(); ++k) {
    const statement& at = tree[values[k]];
    if (!tree.is_inside(values[k], tree.parent(loop))) continue;
    if (at.kind == statement_kind::counter ? tree.parent(values[k]) != loop : !is_pure(at)) return false;
    for (const int operand : at.operands) {
      if (!has(values, operand)) values.push_back(operand);
    }
  }
  return true;
}

}  // namespace

std::optional<std::vector<int>> scalars_behind(const nest_tree& tree, int number) {
  std::vector<int> scalars;
  std::vector<int> seen{number};
  for (std::size_t k = 0; k < seen.size(); ++k) {
    const statement& at = tree[seen[k]];
    if (!is_pure(at) && at.kind != statement_kind::division) return std::nullopt;
    if (at.kind == statement_kind::scalar) scalars.push_back(at.number);
    for (const int operand : at.operands) {
      if (!has(seen, operand)) seen.push_back(operand);
    }
  }
  return scalars;
}

bool stage_shared_loads(schedule& plan, nest_facts& facts) { return stage_finder(plan, facts).stage_in(root); }

bool stage_crosswise_loads(schedule& plan, nest_facts& facts) {
  stage_finder finder(plan, facts);
  constexpr std::int64_t sector = 32;
  const std::vector<int> sides{plan.order[0], plan.order[1]};
  for (const int load : plan.tree.in_body(root, statement_kind::access)) {
    const bool is_crosswise = plan.stride_of(load, sides[0], facts) != 0 && finder.distance(load, sides[0]) > sector &&
                              finder.distance(load, sides[1]) < sector;
    if (is_crosswise && finder.can_stage(load, plan.tiled())) plan.stages.push_back({load, sides, 1});
  }
  return !plan.stages.empty();
}

bool fits_private_copy(const nest_facts& facts, int buffer, std::int64_t bytes) {
  const module::byte_range touched = facts.buffers()[buffer].touched;
  // Linked data lies in many places, and its `touched` is only a size.
  return !touched.empty() && touched.begin >= 0 && touched.end <= bytes && !facts.is_aliased(buffer) &&
         !facts.code().is_linked(buffer);
}

bool keep_private_copies(schedule& plan, nest_facts& facts, std::int64_t room) {
  const nest_tree& tree = plan.tree;
  std::map<int, std::vector<int>> by_buffer;
  for (const int each : tree.inside(root, statement_kind::access)) by_buffer[tree.access(each).buffer].push_back(each);
  by_buffer.erase(none);
  for (auto& [buffer, updates] : by_buffer) {
    // A sum's other atomic steps go on to the buffer itself.
    const bool has_other_steps =
        std::erase_if(updates, [&](int each) { return tree.access(each).updates_as == update_kind::other; }) > 0;
    if (updates.empty()) continue;
    const update_kind kind = tree.access(updates.front()).updates_as;
    const auto is_alike = [&](int each) {
      // Reals that one iteration adds to one element must be added to it in their order.
      const auto meets = [&](int other) {
        return other != each && facts.may_meet({tree[each].number, tree[other].number});
      };
      const bool keeps_bits =
          tree.access(each).may_reorder || (tree.parent(each) == root && std::ranges::none_of(updates, meets));
      return tree.access(each).updates_as == kind && tree[each].type == tree[updates.front()].type && keeps_bits;
    };
    if (kind == update_kind::none || (has_other_steps && kind != update_kind::add) ||
        !std::ranges::all_of(updates, is_alike))
      continue;
    const auto bytes = static_cast<std::int64_t>(
        std::bit_ceil<std::uint64_t>(std::clamp<std::int64_t>(facts.buffers()[buffer].touched.end, 16, 2 * room)));
    if (bytes > room || !fits_private_copy(facts, buffer, bytes)) continue;
    plan.private_copies[buffer] = bytes;
    room -= bytes;
  }
  return !plan.private_copies.empty();
}

void specialize(schedule& plan, const nest_facts& facts, const std::vector<bool>& has_changed) {
  const nest_tree& tree = plan.tree;
  const auto build_in = [&](int value) {
    const auto scalars = scalars_behind(tree, value);
    if (!scalars || std::ranges::any_of(*scalars, [&](int each) { return has_changed[each]; })) return false;
    for (const int each : *scalars) plan.constants[each] = facts.scalar(each);
    return true;
  };
  for (const int each : tree.inside(root, statement_kind::division)) build_in(tree[each].operands[1]);

  constexpr double most_trips = 32;
  constexpr double most_statements = 4000;
  const double copies = plan.copies_in(plan.copied());
  // Returns the statements that the body will have.
  const auto unroll_in = [&](const auto& self, int loop) -> double {
    double size = 0;
    for (const int each : tree[loop].body) {
      if (tree[each].kind != statement_kind::loop) {
        size += copies;
        continue;
      }
      const double inner = self(self, each);
      const nest_facts::trip_count& trips = facts.trips(tree[each].number);
      const bool unrolls = tree.is_counted(each) && trips.is_fixed && trips.usual > 0 && trips.usual <= most_trips &&
                           inner * trips.usual <= most_statements && plan.team_loop_for(each) == nullptr &&
                           !plan.needs_whole_group(each) && build_in(tree[each].operands[0]);
      if (unrolls) plan.unrolled_loops[each] = static_cast<unsigned>(trips.usual);
      size += unrolls ? inner * trips.usual : inner;
    }
    return size;
  };
  unroll_in(unroll_in, root);
}

void hold_loads(schedule& plan, nest_facts& facts) {
  const nest_tree& tree = plan.tree;
  const std::vector<dimension_set> variances = plan.variances();
  std::size_t registers = 64;
  for (const auto& [inner, trips] : plan.unrolled_loops) {
    const int outer = tree.parent(inner);
    if (outer == root || tree[inner].operands.size() > 1 || plan.unrolled_loops.contains(outer) ||
        plan.team_loop_for(outer) != nullptr)
      continue;
    for (const int load : tree.in_body(inner, statement_kind::access)) {
      if (tree.has_effect(load) || plan.stage_for(load) != nullptr) continue;
      const std::size_t words = size_of(tree[load].type) / 4 * trips * plan.copies_in(variances[load]);
      std::vector<int> inputs = tree[load].guard;
      inputs.insert(inputs.end(), tree[inner].guard.begin(), tree[inner].guard.end());
      inputs.push_back(tree[load].operands[0]);
      if (words > registers || may_meet_in(tree, facts, load, outer) ||
          !follow_from_counter(tree, std::move(inputs), inner))
        continue;
      plan.held_loads.push_back(load);
      registers -= words;
    }
  }
}

}  // namespace ferry::runtime::nests
