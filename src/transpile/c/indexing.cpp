#include "transpile/c/indexing.hpp"

#include <limits>

#include "transpile/c/arithmetic.hpp"
#include "transpile/c/conversions.hpp"
#include "transpile/c/expressions.hpp"
#include "transpile/c/logic.hpp"
#include "transpile/c/sequencing.hpp"

namespace ferry::transpile::c {
namespace {

/// A check counts in a loop, since the compiler would not see that two copies of it lead to one element.
bool has_steps(const function& in, const value& given) {
  return given.has_effects || contains(given, [&](const expr_node& each) {
           const bool is_check = each.which == intrinsic::index || each.which == intrinsic::nonzero;
           return each.is == expr_kind::assignment || each.which == intrinsic::require || (is_check && in.is_loop());
         });
}

}  // namespace

std::optional<value> length_of(const value& whole) {
  const type& its = whole.type;
  if (its.is == kind::list) return integer(its.length);
  if (its.is == kind::tuple) return integer(std::ssize(its.parts));
  if (whole.length.empty()) return std::nullopt;
  value length(whole.length, plain_integer({-1, longest}));
  length.is_simple = true;
  return length;
}

std::optional<value> required_length(function& in, const value& whole, const syntax& at) {
  std::optional<value> length = length_of(whole);
  if (!length || whole.type.is != kind::pointer) return length;
  return within(in, *length, {0, std::numeric_limits<std::int64_t>::max()}, at, "TypeError",
                "a computed pointer has no length; pass the length as a parameter");
}

value checked_index(function& in, const value& index, const value& length, const std::string& of, const syntax& at) {
  const std::int64_t* known = index.known_integer();
  const std::int64_t* size = length.known_integer();
  if (known != nullptr && size != nullptr) {
    if (*known < -*size || *known >= *size)
      in.refuse(at, "index {} is outside the {} elements of {}; use one from 0 to {}", *known, *size, of, *size - 1);
    return integer(*known < 0 ? *known + *size : *known);
  }
  if (!in.all.is_checked) return with_helper(in, "py_wrap", {index, length}, plain(dtype::int64));
  const expr number = in.add_check(at, "IndexError", fmt::format("an index is outside {}", of));
  // In a loop the last element is found at once, so that the check can be proved needless.
  if (known != nullptr && *known == -1 && in.is_loop())
    return {call_of(intrinsic::index, {number, infix(length, "-", int_literal(1)), length}), plain(dtype::int64)};
  return {call_of(intrinsic::index, {number, index, length}), plain(dtype::int64)};
}

value element(function& in, const value& whole, const value& index, const syntax& at, bool is_inside) {
  const type& its = whole.type;
  std::vector<expr> steps;
  if (its.is == kind::tuple || !whole.parts.empty()) {
    std::vector<value> parts = parts_of(in, whole.has_effects ? kept(in, whole, steps) : whole, steps);
    if (index.known_integer() != nullptr) {
      return after(steps,
                   parts[*checked_index(in, index, integer(std::ssize(parts)), describe(its), at).known_integer()]);
    }
    std::optional<type> all = parts.front().type;
    for (const value& part : parts) all = all ? join(*all, part.type, in.all.rule) : all;
    if (!in.is_loop() && all && collapsed(*all) != *all) {
      // Only a loop's lists can say which type each element has.
      for (value& part : parts) part = kept(in, part, steps);
      const value place =
          kept(in, is_inside ? index : checked_index(in, index, integer(std::ssize(parts)), describe(its), at), steps);
      value chosen = parts.back();
      for (std::int64_t k = std::ssize(parts) - 2; k >= 0; --k)
        chosen = choose(in, compare(in, "Eq", place, integer(k), at), parts[k], chosen, at);
      return after(steps, chosen);
    }
    const value list = sequence_of(in, std::move(parts), kind::list, at);
    return after(steps, element(in, convert(in, list, list.type, at), index, at, is_inside));
  }
  const std::optional<value> length = length_of(whole);
  if (its.is == kind::buffer) {
    value made(element_of(whole, index), firm(its.number));
    made.owner = "#";
    made.arrays = its.slots;
    made.has_effects = whole.has_effects || index.has_effects;
    return made;
  }
  if (its.is != kind::list && its.is != kind::pointer && !its.is_opaque())
    in.refuse(at, "this indexes {}; give an array one index for each axis", describe(its));
  if (!length && whole.is_simple && in.is_never_assigned(whole.owner) && index.known_integer() != nullptr &&
      *index.known_integer() < 0) {
    in.refuse(at, "in stand-alone {} a pointer has no length to count back from; pass the length, or use compile()",
              in.target_name());
  }
  const std::string of = whole.owner.empty() ? describe(its) : fmt::format("'{}'", shown(whole.owner));
  const value place = length && !is_inside ? checked_index(in, index, *length, of, at) : index;
  value made(element_of(whole, place), its.is_opaque() ? foreign() : element_type(its.parts[0], in.is_loop()));
  made.owner = whole.owner;
  made.has_effects = whole.has_effects || index.has_effects;
  return made;
}

value subscript(function& in, const syntax& node, kept_indices keeps) {
  const syntax& within = node["slice"];
  value whole = node["value"].is("Subscript") ? subscript(in, node["value"], keeps) : expression(in, node["value"]);
  const auto apply = [&](const value& index) {
    const bool is_kept = keeps == kept_indices::all || (keeps == kept_indices::with_steps && has_steps(in, index));
    whole = element(in, whole, is_kept ? kept_now(in, index, true) : index, node, in.inside.contains(&node));
  };
  if (within.is("Tuple")) {
    for (const syntax& each : within.list("elts")) apply(whole_number(in, each, "an index"));
  } else if (const value all = within.is("Name") ? expression(in, within) : value(); all.type.is == kind::tuple) {
    std::vector<expr> no_steps;
    for (const value& each : parts_of(in, kept_now(in, all), no_steps))
      apply(convert(in, each, plain(dtype::int64), node));
  } else {
    const bool assumed = std::exchange(in.assumes_fit, in.assumes_fit || in.inside.contains(&node));
    const value index = whole_number(in, within, "an index");
    in.assumes_fit = assumed;
    apply(index);
  }
  return whole;
}

}  // namespace ferry::transpile::c
