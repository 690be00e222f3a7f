#include "transpile/c/expressions.hpp"

#include "transpile/c/arithmetic.hpp"
#include "transpile/c/assignments.hpp"
#include "transpile/c/calls.hpp"
#include "transpile/c/conversions.hpp"
#include "transpile/c/indexing.hpp"
#include "transpile/c/integers.hpp"
#include "transpile/c/logic.hpp"
#include "transpile/c/mixed.hpp"
#include "transpile/c/numeric_functions.hpp"
#include "transpile/c/primitives.hpp"
#include "transpile/c/sequencing.hpp"
#include "transpile/c/variables.hpp"
#include "transpile/names.hpp"

namespace ferry::transpile::c {
namespace {

using form = outside::form;

value name(function& in, const syntax& node) {
  if (const auto other = in.substitutes.find(node.id()); other != in.substitutes.end()) return other->second;
  if (in.is_local(node.id())) return read(in, node);
  const outside found = look_up(in, node);
  if (in.is_loop() || (found.is != form::absent && found.is != form::unusable && found.is != form::builtin))
    return from_outside(in, found, node);
  const bool is_pi_or_the_like = node.id().starts_with("M_");
  value made(external(node.id()), is_pi_or_the_like ? plain(dtype::float64) : foreign());
  made.is_simple = true;
  return made;
}

value attribute(function& in, const syntax& node) {
  const outside found = look_up(in, node);
  if (found.is != form::absent && (in.is_loop() || found.is != form::unusable)) return from_outside(in, found, node);
  const value whole = expression(in, node["value"]);
  const std::string& member = node["attr"].text();
  if (whole.type.is_numeric() && (member == "real" || member == "imag")) {
    return for_each_type(in, {whole}, node, [&](const auto& each) {
      return of_one_number(in, member, each[0], false, node).value_or(value());
    });
  }
  const bool points = whole.type.is == kind::pointer && whole.type.parts[0].is_opaque();
  if (!points && !whole.type.is_opaque())
    in.refuse(node, "{} has no attribute '{}' in {}; compute it outside the function", describe(whole.type), member,
              in.target_name());
  value made(member_of(whole, member, points), foreign());
  made.owner = whole.owner;
  const std::string_view lane = lane_type_of(whole.type.spelling);
  if (!lane.empty() && (member.size() == 1 || (member.size() == 2 && member[0] == 's')))
    made.type = type_from_string(in.source, node, lane, in.all.target);
  return made;
}

std::int64_t list_length(function& in, const syntax& node) {
  const value times = expression(in, node, {.integer = true});
  if (!times.is_fixed || !times.type.is_whole() || !range_of(times.type).is_single())
    in.refuse(node, "a list's length must be known when it is translated; use a literal or a global");
  constexpr wide past_the_limit = 5000;
  return static_cast<std::int64_t>(std::min(range_of(times.type).low, past_the_limit));
}

/// Only `[row for _ in range(n)]`, which is how Python makes rows that are not one list.
value comprehension(function& in, const syntax& node) {
  const syntax& over = node["generators"];
  const std::string& counter = over["target"].id();
  bool repeats = node.list("generators").size() == 1 && !counter.empty() && !over["ifs"] &&
                 look_up(in, over["iter"]["func"]).text == "range" && over["iter"].list("args").size() == 1;
  walk(node["elt"], [&](const syntax& each) { return repeats &= each.id() != counter || each["ctx"].is("Store"); });
  if (!repeats) in.refuse_syntax(node);
  std::vector<value> parts;
  for (std::int64_t k = list_length(in, over["iter"]["args"]); k > 0; --k) parts.push_back(expression(in, node["elt"]));
  return sequence_of(in, std::move(parts), kind::list, node);
}

value plain_expression(function& in, const syntax& node, context wanted) {
  if (node.is("Constant")) return constant(in, node["value"].value, node);
  if (node.is("Name")) return name(in, node);
  if (node.is("Attribute")) return attribute(in, node);
  if (node.is("Subscript")) return subscript(in, node);
  if (node.is("BinOp")) return binary_node(in, node, wanted);
  if (node.is("UnaryOp")) return unary_node(in, node, wanted);
  if (node.is("BoolOp")) return either(in, node, wanted);
  if (node.is("Compare")) return comparison(in, node);
  if (node.is("Call")) return call(in, node);
  if (node.is("Primitive") || node.is("Unchecked")) return primitives(in, node).translate();
  if (node.is("IfExp")) {
    const value test = condition(in, node["test"]);
    const value if_true = expression(in, node["body"], wanted);
    return choose(in, test, if_true, expression(in, node["orelse"], wanted), node);
  }
  if (node.is("NamedExpr")) {
    const value given = expression(in, node["value"]);
    const value place = bind(in, node["target"], given.type);
    std::vector<expr> steps;
    const value held = place.type.is == kind::mixed ? kept(in, given, steps) : given;
    for (expr& step : storing(in, place, held, node)) steps.push_back(std::move(step));
    if (const expr flag = flag_of(in, node["target"].id()); !flag.empty())
      steps.push_back(assigning(flag, int_literal(1)));
    return after(steps, place.type.is == kind::mixed ? held : place);
  }
  if (node.is("ListComp")) return comprehension(in, node);
  if (!node.is("Tuple") && !node.is("List")) in.refuse_syntax(node);
  std::vector<value> parts;
  for (const syntax& each : node.list("elts")) parts.push_back(expression(in, each, {wanted.integer}));
  return sequence_of(in, std::move(parts), node.is("List") ? kind::list : kind::tuple, node);
}

}  // namespace

value slot_value(const unit& all, std::size_t number, std::string_view field) {
  const slot& held = all.slots[number];
  const auto member = [&](std::string_view name) { return slot_field(number, name); };
  value made(member(field), slot_type(held, field));
  made.is_simple = true;

  if (!field.empty()) return made;
  if (held.is_array) {
    made.replace(infix(member("data"), "+", member("offset")));

    made.type.slots = {number};
    return made;
  }
  const bool is_float = held.is_plain && is_real(held.type);
  made.replace(member(is_float ? "real" : "value"));

  if (is_float) made.also_as = {dtype::float32, member("single")};  // so that the device may need no fp64
  if (made.type.is_whole()) made.slot = number;
  return made;
}

value expression(function& in, const syntax& node, context wanted) {
  value made = plain_expression(in, node, wanted);
  if (!in.source.rewrite || !made.parts.empty()) return made;
  const std::string usual = in.all.print.expression(made).code;
  if (std::string text = in.source.rewrite(node, usual); text != usual) {
    made.replace(verbatim(std::move(text), made));
    made.constant.reset();
    made.also_as.reset();
    made.is_fixed = false;
    made.type = bare(made.type);
  }
  return made;
}

value whole_number(function& in, const syntax& node, std::string_view purpose) {
  value given = expression(in, node, {.integer = true});
  return for_each_type(in, {given}, node, [&](const std::vector<value>& each) {
    const value& one = each[0];
    if (holds_integers(one.type))
      return given.type.is == kind::mixed ? cast(in, as_long(in, one, node), plain(dtype::int64))
                                          : as_long(in, one, node);
    if (one.type.is == kind::foreign || one.type.is_ratio) return cast(in, one, plain(dtype::int64));
    in.refuse(node, "{} must be an integer, and this is {}; use int() or //", purpose, describe(one.type));
  });
}

outside look_up(function& in, const syntax& node) {
  const std::vector<std::string> path = path_of(node);
  return path.empty() || in.is_local(path.front()) ? outside() : in.source.look_up(path);
}

value from_outside(function& in, const outside& found, const syntax& at) {
  const std::string written = fmt::format("{}", fmt::join(path_of(at), "."));
  switch (found.is) {
    case form::constant: return constant(in, found.value, at);
    case form::verbatim: in.all.note_library_call(); return {verbatim(found.text), foreign()};
    case form::tuple: {
      std::vector<value> parts;
      parts.reserve(found.parts.size());
      for (const outside& part : found.parts) parts.push_back(from_outside(in, part, at));
      return sequence_of(in, std::move(parts), kind::tuple, at);
    }
    case form::captured: return slot_value(in.all, found.slot, found.text);
    case form::absent: in.refuse(at, "'{}' is not defined; define it before the loop runs", written);
    case form::builtin:
    case form::function:
    case form::overloaded:
      in.refuse(at, "'{}' is a function, which {} can only call; call it by that name", written, in.target_name());
    default:
      in.refuse(at, "'{}' is {}, which {} cannot use; use a number, a tuple or an array", written, found.text,
                in.target_name());
  }
}

value complex_part(const value& z, std::string_view member) {
  return {call_of(intrinsic::part, {z}, member), part_type(z.type)};
}

value repeated_list(function& in, const syntax& node) {
  std::vector<expr> steps;
  value once = expression(in, node["left"]);
  if (once.has_effects) once = kept(in, once, steps);
  const std::int64_t times = list_length(in, node["right"]);
  std::vector<value> parts;
  for (std::int64_t k = 0; k < times && parts.size() <= most_parts; ++k)
    parts.insert(parts.end(), once.parts.begin(), once.parts.end());
  value made = sequence_of(in, std::move(parts), kind::list, node);
  made.type.shares_rows = times > 1 && made.type.parts[0].is == kind::list;
  return after(steps, made);
}

}  // namespace ferry::transpile::c
