#include "transpile/c/sequencing.hpp"

#include <algorithm>

namespace ferry::transpile::c {
namespace {

/// A list is not copied, since a later store to it must show. Of a row such as `m[k]`, the address is kept.
value kept_list(function& in, const value& list, std::vector<expr>& steps) {
  const type& element = list.type.parts[0];
  if (list.is_simple || list.owner.empty() || element.is == kind::list) return list;
  value row = in.temporary(pointer_to(element), "row");
  steps.push_back(assigning(row, list));
  row.type = list.type;
  row.owner = list.owner;
  return row;
}

}  // namespace

value kept(function& in, const value& given, std::vector<expr>& steps, bool even_if_simple) {
  if (!given.parts.empty()) {
    value whole = given;
    for (value& part : whole.parts) part = kept(in, part, steps, even_if_simple || given.has_effects);
    whole.has_effects = false;
    return whole;
  }
  if (given.type.is == kind::list) return kept_list(in, given, steps);
  const bool has_no_storage = given.type.is == kind::foreign || given.type.is == kind::nothing;
  if (given.constant || has_no_storage || (given.is_simple && !even_if_simple)) return given;
  value held = in.temporary(given.type);
  if (!given.length.empty()) {
    held.length = in.temporary(plain(dtype::int64), "length");
    steps.push_back(assigning(held.length, given.length));
  }
  held.owner = given.owner;
  held.is_fixed = given.is_fixed;
  steps.push_back(assigning(held, given));
  return held;
}

value kept_now(function& in, const value& given, bool even_if_simple) {
  std::vector<expr> steps;
  value held = kept(in, given, steps, even_if_simple);
  for (const expr& step : steps) in.evaluate(step);
  return held;
}

void keep_order(function& in, std::vector<value>& operands, std::vector<expr>& steps) {
  if (std::ranges::none_of(operands, &value::has_effects)) return;
  if (std::ranges::count_if(operands, [](const value& each) { return !each.constant; }) < 2) return;
  for (value& each : operands) each = kept(in, each, steps, each.type.is_number());
}

value after(const std::vector<expr>& steps, value last) {
  if (!last.parts.empty()) last.parts.front().has_effects |= !steps.empty();
  last.has_effects |= !steps.empty();
  return checked(steps, std::move(last));
}

value checked(const std::vector<expr>& steps, value last) {
  if (steps.empty()) return last;

  if (!last.parts.empty()) {
    last.parts.front() = checked(steps, last.parts.front());
  } else {
    last.replace(in_order(steps, last));
  }
  if (last.also_as) last.also_as->second = in_order(steps, last.also_as->second);
  last.constant.reset();
  last.is_simple = last.is_fixed = false;
  return last;
}

value instead_of(const value& given, value known) {
  for (auto part = given.parts.rbegin(); part != given.parts.rend(); ++part)
    known = instead_of(*part, std::move(known));
  if (given.is_simple || !given.parts.empty()) return known;
  known.has_effects |= given.has_effects;
  return checked({cast_to({}, given)}, std::move(known));
}

}  // namespace ferry::transpile::c
