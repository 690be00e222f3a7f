#include "runtime/nests/folds.hpp"

#include <bit>

namespace ferry::runtime::nests {
namespace {

using module::update_kind;

class fold_finder {
 public:
  fold_finder(const nest_tree& tree, int loop)
      : tree_(tree),
        loop_(loop),
        all_(tree.inside(loop)),
        carried_(tree.in_body(loop, statement_kind::carried)),
        is_serial_(tree.depending_on(carried_, loop)) {}

  const std::vector<bool>& is_serial() const { return is_serial_; }

  /// False if some carried value is neither a fold nor part of a selection.
  bool find_folds_and_selections(team_loop& shared) const {
    std::vector<int> left = carried_;
    for (const int each : carried_) {
      if (const auto found = has(left, each) ? as_selection(each) : std::nullopt) {
        std::erase_if(left, [&](int other) { return other == each || has(found->followers, other); });
        shared.selections.push_back(*found);
      }
    }
    for (const int each : left) {
      const auto found = as_fold(each);
      if (!found) return false;
      shared.folds.push_back(*found);
    }
    return true;
  }

 private:
  /// All that is made from the total must be the total with more terms, on its way to the next trip.
  std::optional<fold> as_fold(int carried) const {
    const std::vector<bool> holds_total = tree_.depending_on(std::array{carried}, loop_);
    fold found{carried};
    for (const int each : all_) {
      if (!holds_total[each]) continue;
      const statement& at = tree_[each];
      unsigned totals = 0;
      for (std::size_t k = 0; k < at.operands.size(); ++k) totals |= holds_total[at.operands[k]] ? 1U << k : 0;
      const bool passes_on = (at.kind == statement_kind::carried && totals == (each == carried ? 0b10 : 0b11)) ||
                             (at.kind == statement_kind::select && totals == 0b110) ||
                             at.kind == statement_kind::result;
      if (passes_on && (each == carried || !has(carried_, each))) continue;
      if (at.folds_as == update_kind::none || !std::has_single_bit(totals) || (totals & at.total_operands) == 0)
        return std::nullopt;
      // The text tells a signed extreme from an unsigned one.
      const bool is_extreme = at.folds_as == update_kind::minimum || at.folds_as == update_kind::maximum;
      if (found.step != none &&
          (tree_[found.step].folds_as != at.folds_as || (is_extreme && tree_[found.step].text != at.text)))
        return std::nullopt;
      found.step = each;
    }
    return found.step != none ? std::optional(found) : std::nullopt;
  }

  /// A carried value that is either kept or replaced by `term`.
  struct replacement {
    std::vector<std::pair<int, bool>> conditions;
    std::vector<int> steps;  ///< the selects, and the logic of their conditions
    int term = none;
  };

  void add_condition(replacement& made, int condition, bool holds) const {
    const statement& at = tree_[condition];
    if (at.kind == statement_kind::negation) {
      add_condition(made, at.operands[0], !holds);
    } else if (at.kind == (holds ? statement_kind::both : statement_kind::either)) {
      for (const int each : at.operands) add_condition(made, each, holds);
    } else {
      made.conditions.emplace_back(condition, holds);
      return;
    }
    made.steps.push_back(condition);
  }

  std::optional<replacement> as_replacement(int carried) const {
    replacement made{.term = tree_[carried].operands[1]};
    while (tree_[made.term].kind == statement_kind::select && has(tree_[made.term].operands, carried)) {
      const std::vector<int>& operands = tree_[made.term].operands;
      if (operands[0] == carried) return std::nullopt;
      made.steps.push_back(made.term);
      add_condition(made, operands[0], operands[2] == carried);
      made.term = operands[operands[2] == carried ? 1 : 2];
    }
    std::ranges::sort(made.conditions);
    return is_serial_[made.term] ? std::nullopt : std::optional(made);
  }

  std::optional<selection> as_selection(int key) const {
    const auto own = as_replacement(key);
    if (!own) return std::nullopt;
    selection found{.key = key, .conditions = own->conditions};
    for (const auto& [condition, holds] : own->conditions) {
      if (!is_serial_[condition]) continue;
      // A NaN that got in would make the outcome depend on the order.
      const statement& at = tree_[condition];
      const bool rejects_nan = at.orders == module::ordering::total ||
                               at.orders == (holds ? module::ordering::false_for_nan : module::ordering::true_for_nan);
      if (found.comparison != none || !rejects_nan || !has(at.operands, key) || !has(at.operands, own->term))
        return std::nullopt;
      found.comparison = condition;
      found.keeps_if_true = !holds;
    }
    if (found.comparison == none) return std::nullopt;

    std::vector<int> members{key};
    std::vector<int> steps = own->steps;
    steps.push_back(found.comparison);
    for (const int other : carried_) {
      const auto theirs = other != key ? as_replacement(other) : std::nullopt;
      if (!theirs || theirs->conditions != own->conditions) continue;
      found.followers.push_back(members.emplace_back(other));
      steps.insert(steps.end(), theirs->steps.begin(), theirs->steps.end());
    }
    // A branch leaves both forms of its condition behind.
    const auto belongs = [&](int each) {
      return has(steps, each) || has(members, each) ||
             (tree_[each].kind == statement_kind::negation && has(steps, tree_[each].operands[0]));
    };
    const std::vector<bool> depends = tree_.depending_on(members, loop_);
    const bool is_closed = std::ranges::all_of(all_, [&](int each) { return !depends[each] || belongs(each); });
    return is_closed ? std::optional(found) : std::nullopt;
  }

  const nest_tree& tree_;
  const int loop_;
  const std::vector<int> all_;
  const std::vector<int> carried_;
  const std::vector<bool> is_serial_;
};

/// Splits the body into what comes before the chain of carried values, the chain, and what follows it. False if the
/// chain has more than pure statements, or if the split would reorder two accesses that may meet.
bool split_at_chain(const nest_tree& tree, nest_facts& facts, const std::vector<bool>& is_serial, team_loop& shared) {
  const std::vector<bool> makes_carried = tree.needed_by(tree.in_body(shared.loop, statement_kind::carried));
  const bool may_fail = tree[shared.loop].operands.size() > 1;
  std::vector<int> late_accesses;
  for (const int each : tree[shared.loop].body) {
    const statement& at = tree[each];
    std::vector<int> contents = tree.inside(each);
    contents.push_back(each);
    const bool is_late = std::ranges::any_of(contents, [&](int number) { return is_serial[number]; });
    const bool is_in_chain = is_late && (makes_carried[each] || at.kind == statement_kind::carried);
    // After a failed trip the carried values mean nothing, and must not be used.
    if ((is_in_chain && !is_pure(at) && at.kind != statement_kind::carried) || (is_late && !is_in_chain && may_fail))
      return false;
    if (is_late && at.kind == statement_kind::loop) return false;
    (is_in_chain ? shared.serial : is_late ? shared.after : shared.before).push_back(each);

    std::erase_if(contents, [&](int number) { return tree[number].kind != statement_kind::access; });
    for (const int access : contents) {
      const auto meets = [&](int late) { return facts.may_meet({tree[late].number, tree[access].number}); };
      if (!is_late && std::ranges::any_of(late_accesses, meets)) return false;
      if (is_late) late_accesses.push_back(access);
    }
  }
  return true;
}

}  // namespace

std::optional<team_loop> share_trips(nest_tree& tree, nest_facts& facts, int loop) {
  const fold_finder finder(tree, loop);
  const std::vector<bool>& is_serial = finder.is_serial();
  // Work that only such a guard ties to the carried values can be done ahead of them.
  for (const int each : tree.inside(loop)) {
    if (is_speculable(tree[each])) std::erase_if(tree[each].guard, [&](int term) { return is_serial[term]; });
  }

  team_loop shared{loop};
  if (!finder.find_folds_and_selections(shared)) {
    shared = {.loop = loop, .is_in_order = true};
    return split_at_chain(tree, facts, is_serial, shared) ? std::optional(shared) : std::nullopt;
  }
  // An inner loop that a total passes through may have stores, which nothing may overtake.
  const bool has_serial_loop =
      std::ranges::any_of(tree.inside(loop), [&](int each) { return is_serial[each] && tree.parent(each) != loop; });
  for (const int each : tree[loop].body)
    (has_serial_loop || is_serial[each] ? shared.serial : shared.before).push_back(each);
  return shared;
}

}  // namespace ferry::runtime::nests
