#include "transpile/c/variables.hpp"

#include <algorithm>

#include "transpile/c/conversions.hpp"
#include "transpile/c/mixed.hpp"
#include "transpile/c/sequencing.hpp"
#include "transpile/names.hpp"

namespace ferry::transpile::c {

value place_of(function& in, const std::string& name, const type& stored) {
  auto known = std::ranges::find_if(in.variables, [&](const variable& each) {
    return each.name == name && are_declared_alike(each.type, stored, in.all.target);
  });
  if (known == in.variables.end())
    known = in.variables.insert(known, {name, local(add_unique(in.symbols, c_name(name, false)), name), stored,
                                        in.depth > 1 || in.own.tree.variables().may_be_unbound.contains(name)});
  value made(known->place, stored);
  made.type.qualifiers.clear();
  made.is_simple = true;
  if (stored.is == kind::pointer || stored.is == kind::list) made.owner = name;
  if (stored.is == kind::pointer && !stored.is_text() && in.all.is_checked && !in.lengths.contains(name))
    in.lengths[name] = in.add_local({firm(dtype::int64), made.node().text + "_length", int_literal(-1)}, name);
  if (stored.is == kind::pointer && in.lengths.contains(name)) made.length = in.lengths[name];
  return made;
}

expr flag_of(function& in, const std::string& name) {
  const bool is_generated = name.find("#g") != std::string::npos;
  if (!in.all.is_checked || is_generated || !in.own.tree.variables().may_be_unbound.contains(name)) return {};
  expr& flag = in.bound_flags[name];
  if (flag.empty())
    flag =
        in.add_local({firm(dtype::int32), c_name(name, false) + "_is_set", int_literal(in.is_parameter(name))}, name);
  return flag;
}

value read(function& in, const syntax& node, bool may_be_unset) {
  const std::string& name = node.id();
  const std::optional<type> seen = in.own.tree.seen_by(node);
  if (!seen) in.refuse(node, "'{}' has no value here; assign it first", shown(name));
  const flow::read& flows = in.own.tree.variables().reads.at(node.number);
  const int first = *flows.assignments.begin();
  const value place = place_of(in, name, in.own.tree.stored(name, first).value_or(*seen));
  value made = place;
  if (seen->is == kind::nothing) made = constant(in, {}, node);
  if (seen->is != kind::mixed && place.type.is == kind::mixed) made = alternative(in, place, *seen);
  if (seen->is_number() && place.type.is_number()) made = cast(in, place, *seen);
  if (const auto given = in.invariants.find(first); given != in.invariants.end() && flows.assignments.size() == 1) {
    made.is_fixed = given->second.is_fixed;
    made.slot = given->second.slot;
  }
  if (!flows.may_be_unbound || may_be_unset || flag_of(in, name).empty()) return made;
  const expr check = in.add_check(node, "UnboundLocalError",
                                  fmt::format("'{}' has no value here; assign it on every path", shown(name)));
  const expr is_unset = prefix("!", flag_of(in, name));
  return checked({call_of(intrinsic::require, {check, is_unset, is_unset})}, made);
}

value bind(function& in, const syntax& target, const type& given) {
  const std::string& name = target.id();
  if (in.own.tree.declared(name) == nullptr) {
    // C converts what only it knows to the type that the name has elsewhere.
    const std::optional<type> elsewhere = given.is == kind::foreign ? in.own.tree.of_name(name) : std::nullopt;
    const type needed = widened(elsewhere ? bare(collapsed(*elsewhere)) : given);
    if (holds_foreign(needed))
      in.refuse(target, "the type of '{0}' cannot be inferred from this; declare it, as in `{0} = new_float(...)`",
                name);
    constexpr int deepest = 6;
    if (depth_of(needed) > deepest)
      in.refuse(target, "'{}' is nested over {} deep; keep it flat", shown(name), deepest);
    if (!in.own.tree.assign(target.number, needed)) {
      in.refuse(target, "'{}' holds {}, and this gives it {}; use another name", shown(name),
                describe(in.own.tree.stored(name, target.number).value_or(type())), describe(needed));
    }
  }
  return place_of(in, name, in.own.tree.stored(name, target.number).value_or(given));
}

/// A declaration counts only in a first assignment, or to cast a pointer parameter.
void declare(function& in, const syntax& target, const type& declared) {
  const std::string& name = target.id();
  const int first = in.own.tree.variables().assignments.at(name).front();
  const std::optional<type> had = in.own.tree.stored(name, first);
  if (first == target.number || (in.is_parameter(name) && had && !had->is_number()))
    in.own.tree.declare(name, declared);
}

void widen_list(function& in, const syntax& target, const type& element) {
  const syntax* root = &target;
  type needed = widened(element);
  for (; root->is("Subscript"); root = &(*root)["value"]) needed = {.is = kind::list, .parts = {needed}};
  const std::optional<type> list =
      root->is("Name") && in.is_local(root->id()) ? in.own.tree.seen_by(*root) : std::nullopt;
  if (!list || list->is != kind::list || holds_foreign(needed)) return;
  const type* had = &*list;
  for (type* wanted = &needed; wanted->is == kind::list && had->is == kind::list;
       wanted = wanted->parts.data(), had = had->parts.data()) {
    wanted->length = had->length;
    if (had->shares_rows && root != &target) {
      in.refuse(
          target,
          "'{}' holds one list several times, so this would change each row; write `[[0.0] * 2 for _ in range(2)]`",
          shown(root->id()));
    }
  }
  bool fits = true;
  if (in.is_parameter(root->id())) {
    // The list is the caller's, which passes a wider one in the next round.
    std::optional<type>& stored = in.own.stored[root->id()];
    const std::optional<type> both = grown(stored.value_or(*list), needed, in.all.rule);
    if (both && both != stored) in.all.note_change();
    fits = both.has_value();
    stored = fits ? both : stored;
  } else {
    for (const int each : in.own.tree.variables().reads.at(root->number).assignments) {
      if (in.own.tree.stored(root->id(), each)) fits &= in.own.tree.assign(each, needed);
    }
  }
  if (!fits)
    in.refuse(target, "'{}' cannot hold {} beside its other elements; use another list", shown(root->id()),
              describe(element));
}

}  // namespace ferry::transpile::c
