// Where a function's variables live. The typed tree says what type each assignment and each read has. A name has one
// C variable for each type that it needs, since only one of its values is ever alive.
#include <algorithm>

#include "transpile/c/function.hpp"
#include "transpile/names.hpp"

namespace ferry::transpile::c {
namespace {

int depth_of(const type& given) {
  int deepest = 0;
  for (const type& part : given.parts) deepest = std::max(deepest, depth_of(part));
  return given.is == kind::mixed ? 1 : deepest + 1;
}

bool holds_foreign(const type& given) {
  return given.is == kind::foreign || (given.is != kind::pointer && std::ranges::any_of(given.parts, holds_foreign));
}

}  // namespace

bool function::is_local(const std::string& name) const { return own_.tree.variables().assignments.contains(name); }

bool function::is_parameter(const std::string& name) const {
  return std::ranges::any_of(parameters_of(source_.tree),
                             [&](const syntax* each) { return (*each)["arg"].text() == name; });
}

bool function::is_never_assigned(const std::string& name) const {
  return is_parameter(name) && own_.tree.variables().assignments.at(name).size() == 1;
}

value function::place_of(const std::string& name, const type& stored) {
  const std::string declared = all_.declare(stored, "");
  auto known = std::ranges::find_if(
      variables_, [&](const variable& each) { return each.name == name && all_.declare(each.type, "") == declared; });
  if (known == variables_.end())
    known = variables_.insert(known, {name, add_unique(symbols_, c_name(name, false)), stored,
                                      out_.depth > 1 || own_.tree.variables().may_be_unbound.contains(name)});
  value made({known->symbol}, stored);
  made.type.qualifiers.clear();
  made.is_simple = true;
  if (stored.is == kind::pointer || stored.is == kind::list) made.owner = name;
  if (stored.is == kind::pointer && !stored.is_text() && all_.is_checked && !lengths_.contains(name)) {
    lengths_[name] = add_unique(symbols_, made.code + "_length");
    temporaries_.push_back(fmt::format("long {} = -1;", lengths_[name]));
  }
  if (stored.is == kind::pointer && lengths_.contains(name)) made.length = lengths_[name];
  return made;
}

/// It is set by each assignment. Empty if no read needs it.
std::string function::flag_of(const std::string& name) {
  const bool is_generated = name.find("#g") != std::string::npos;
  if (!all_.is_checked || is_generated || !own_.tree.variables().may_be_unbound.contains(name)) return "";
  std::string& flag = bound_flags_[name];
  if (flag.empty()) {
    flag = add_unique(symbols_, c_name(name, false) + "_is_set");
    temporaries_.push_back(fmt::format("int {} = {:d};", flag, is_parameter(name)));
  }
  return flag;
}

value function::read(const syntax& node, bool may_be_unset) {
  const std::string& name = node.id();
  const std::optional<type> seen = own_.tree.seen_by(node);
  if (!seen) refuse(node, "'{}' has no value here; assign it first", shown(name));
  const flow::read& flows = own_.tree.variables().reads.at(node.number);
  const int first = *flows.assignments.begin();
  const value place = place_of(name, own_.tree.stored(name, first).value_or(*seen));
  value made = place;
  if (seen->is == kind::nothing) made = constant({}, node);
  if (seen->is != kind::mixed && place.type.is == kind::mixed) made = alternative(place, *seen);
  if (seen->is_number() && place.type.is_number()) made = cast(place, *seen);
  if (const auto given = invariants_.find(first); given != invariants_.end() && flows.assignments.size() == 1) {
    made.is_fixed = given->second.is_fixed;
    made.slot = given->second.slot;
  }
  if (!flows.may_be_unbound || may_be_unset || flag_of(name).empty()) return made;
  const fragment check =
      add_check(node, "UnboundLocalError", fmt::format("'{}' has no value here; assign it on every path", shown(name)));
  const fragment is_unset = prefix("!", {flag_of(name)});
  return checked({call_of("FERRY_REQUIRE", {check, is_unset, is_unset}).code}, made);
}

value function::bind(const syntax& target, const type& given) {
  const std::string& name = target.id();
  if (own_.tree.declared(name) == nullptr) {
    // C converts what only it knows to the type that the name has elsewhere.
    const std::optional<type> elsewhere = given.is == kind::foreign ? own_.tree.of_name(name) : std::nullopt;
    const type needed = widened(elsewhere ? bare(collapsed(*elsewhere)) : given);
    if (holds_foreign(needed))
      refuse(target, "the type of '{0}' cannot be inferred from this; declare it, as in `{0} = new_float(...)`", name);
    constexpr int deepest = 6;
    if (depth_of(needed) > deepest) refuse(target, "'{}' is nested over {} deep; keep it flat", shown(name), deepest);
    if (!own_.tree.assign(target.number, needed)) {
      refuse(target, "'{}' holds {}, and this gives it {}; use another name", shown(name),
             describe(own_.tree.stored(name, target.number).value_or(type())), describe(needed));
    }
  }
  return place_of(name, own_.tree.stored(name, target.number).value_or(given));
}

/// A declaration counts only in a first assignment, or to cast a pointer parameter.
void function::declare(const syntax& target, const type& declared) {
  const std::string& name = target.id();
  const int first = own_.tree.variables().assignments.at(name).front();
  const std::optional<type> had = own_.tree.stored(name, first);
  if (first == target.number || (is_parameter(name) && had && !had->is_number())) own_.tree.declare(name, declared);
}

void function::widen_list(const syntax& target, const type& element) {
  const syntax* root = &target;
  type needed = widened(element);
  for (; root->is("Subscript"); root = &(*root)["value"]) needed = {.is = kind::list, .parts = {needed}};
  const std::optional<type> list = root->is("Name") && is_local(root->id()) ? own_.tree.seen_by(*root) : std::nullopt;
  if (!list || list->is != kind::list || holds_foreign(needed)) return;
  const type* had = &*list;
  for (type* wanted = &needed; wanted->is == kind::list && had->is == kind::list;
       wanted = wanted->parts.data(), had = had->parts.data()) {
    wanted->length = had->length;
    if (had->shares_rows && root != &target) {
      refuse(target,
             "'{}' holds one list several times, so this would change each row; write `[[0.0] * 2 for _ in range(2)]`",
             shown(root->id()));
    }
  }
  bool fits = true;
  if (is_parameter(root->id())) {
    // The list is the caller's, which passes a wider one in the next round.
    std::optional<type>& stored = own_.stored[root->id()];
    const std::optional<type> both = grown(stored.value_or(*list), needed, all_.rule);
    if (both && both != stored) all_.note_change();
    fits = both.has_value();
    stored = fits ? both : stored;
  } else {
    for (const int each : own_.tree.variables().reads.at(root->number).assignments) {
      if (own_.tree.stored(root->id(), each)) fits &= own_.tree.assign(each, needed);
    }
  }
  if (!fits)
    refuse(target, "'{}' cannot hold {} beside its other elements; use another list", shown(root->id()),
           describe(element));
}

}  // namespace ferry::transpile::c
