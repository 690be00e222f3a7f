// Expressions in general, and names.
#include "transpile/c/function.hpp"
#include "transpile/c/primitives.hpp"
#include "transpile/names.hpp"

namespace ferry::transpile::c {

using form = outside::form;

value slot_value(const unit& all, std::size_t number, std::string_view field) {
  const slot& held = all.slots[number];
  const auto member = [&](std::string_view name) { return fragment{fmt::format("ferry->slot{}.{}", number, name)}; };
  value made(member(field), plain(dtype::int64));
  made.is_simple = true;
  if (field.starts_with("size")) made.type.range = {0, held.is_small ? small_limit : limits_of(dtype::int64).high};
  if (!field.empty()) return made;
  if (held.is_array) {
    static_cast<fragment&>(made) = infix(member("data"), "+", member("offset"));
    made.type = buffer_of(held.type);
    made.type.slots = {number};
    return made;
  }
  const bool is_float = held.is_plain && is_real(held.type);
  made.code = member(is_float ? "real" : "value").code;
  made.type = held.is_plain ? plain(held.type) : firm(held.type);
  if (held.is_small) made.type.range = {-small_limit, small_limit};
  if (is_float) made.also_as = {dtype::float32, member("single")};  // so that the device may need no fp64
  if (made.type.is_whole()) made.slot = number;
  return made;
}

value function::expression(const syntax& node, wish wanted) {
  value made = plain_expression(node, wanted);
  if (!source_.rewrite || !made.parts.empty()) return made;
  if (std::string code = source_.rewrite(node, made.code); code != made.code) {
    made.code = std::move(code);
    made.constant.reset();
    made.also_as.reset();
    made.is_fixed = false;
    made.type = bare(made.type);
  }
  return made;
}

value function::plain_expression(const syntax& node, wish wanted) {
  if (node.is("Constant")) return constant(node["value"].value, node);
  if (node.is("Name")) return name(node);
  if (node.is("Attribute")) return attribute(node);
  if (node.is("Subscript")) return subscript(node);
  if (node.is("BinOp")) return binary_node(node, wanted);
  if (node.is("UnaryOp")) return unary_node(node, wanted);
  if (node.is("BoolOp")) return either(node, wanted);
  if (node.is("Compare")) return comparison(node);
  if (node.is("Call")) return call(node);
  if (node.is("Primitive") || node.is("Unchecked")) return primitives(*this, node).translate();
  if (node.is("IfExp")) {
    const value test = condition(node["test"]);
    const value if_true = expression(node["body"], wanted);
    return choose(test, if_true, expression(node["orelse"], wanted), node);
  }
  if (node.is("NamedExpr")) {
    const value given = expression(node["value"]);
    const value place = bind(node["target"], given.type);
    std::vector<std::string> steps;
    const value held = place.type.is == kind::mixed ? kept(given, steps) : given;
    for (std::string& step : storing(place, held, node)) steps.push_back(std::move(step));
    if (const std::string flag = flag_of(node["target"].id()); !flag.empty()) steps.push_back(flag + " = 1");
    return after(steps, place.type.is == kind::mixed ? held : place);
  }
  if (node.is("ListComp")) return comprehension(node);
  if (!node.is("Tuple") && !node.is("List")) refuse_syntax(node);
  std::vector<value> parts;
  for (const syntax& each : node.list("elts")) parts.push_back(expression(each, {wanted.integer}));
  return sequence_of(std::move(parts), node.is("List") ? kind::list : kind::tuple, node);
}

value function::whole_number(const syntax& node, std::string_view purpose) {
  value given = expression(node, {.integer = true});
  return for_each_type({given}, node, [&](const std::vector<value>& each) {
    const value& one = each[0];
    if (holds_integers(one.type))
      return given.type.is == kind::mixed ? cast(as_long(one, node), plain(dtype::int64)) : as_long(one, node);
    if (one.type.is == kind::foreign || one.type.is_ratio) return cast(one, plain(dtype::int64));
    refuse(node, "{} must be an integer, and this is {}; use int() or //", purpose, describe(one.type));
  });
}

outside function::look_up(const syntax& node) {
  const std::vector<std::string> path = path_of(node);
  return path.empty() || is_local(path.front()) ? outside() : source_.look_up(path);
}

value function::name(const syntax& node) {
  if (const auto other = substitutes_.find(node.id()); other != substitutes_.end()) return other->second;
  if (is_local(node.id())) return read(node);
  const outside found = look_up(node);
  if (is_loop() || (found.is != form::absent && found.is != form::unusable && found.is != form::builtin))
    return from_outside(found, node);
  const bool is_pi_or_the_like = node.id().starts_with("M_");
  if (is_pi_or_the_like) all_.include("math.h");
  value made({node.id()}, is_pi_or_the_like ? plain(dtype::float64) : foreign());
  made.is_simple = true;
  return made;
}

value function::from_outside(const outside& found, const syntax& at) {
  const std::string written = fmt::format("{}", fmt::join(path_of(at), "."));
  switch (found.is) {
    case form::constant: return constant(found.value, at);
    case form::verbatim: all_.note_library_call(); return {{found.text, binding::comma}, foreign()};
    case form::tuple: {
      std::vector<value> parts;
      parts.reserve(found.parts.size());
      for (const outside& part : found.parts) parts.push_back(from_outside(part, at));
      return sequence_of(std::move(parts), kind::tuple, at);
    }
    case form::captured: return slot_value(all_, found.slot, found.text);
    case form::absent: refuse(at, "'{}' is not defined; define it before the loop runs", written);
    case form::builtin:
    case form::function:
      refuse(at, "'{}' is a function, which {} can only call; call it by that name", written, target_name());
    default:
      refuse(at, "'{}' is {}, which {} cannot use; use a number, a tuple or an array", written, found.text,
             target_name());
  }
}

value function::attribute(const syntax& node) {
  const outside found = look_up(node);
  if (found.is != form::absent && (is_loop() || found.is != form::unusable)) return from_outside(found, node);
  const value whole = expression(node["value"]);
  const std::string& member = node["attr"].text();
  if (whole.type.is_numeric() && (member == "real" || member == "imag")) {
    return for_each_type(
        {whole}, node, [&](const auto& each) { return of_one_number(member, each[0], false, node).value_or(value()); });
  }
  const bool points = whole.type.is == kind::pointer && whole.type.parts[0].is_opaque();
  if (!points && !whole.type.is_opaque())
    refuse(node, "{} has no attribute '{}' in {}; compute it outside the function", describe(whole.type), member,
           target_name());
  value made({whole.at(binding::primary) + (points ? "->" : ".") + member}, foreign());
  made.owner = whole.owner;
  const std::string_view lane = lane_type_of(whole.type.spelling);
  if (!lane.empty() && (member.size() == 1 || (member.size() == 2 && member[0] == 's')))
    made.type = type_from_string(source_, node, lane, all_.target);
  return made;
}

value function::complex_part(const value& z, std::string_view member) {
  value part(prefix(fmt::format("__{}__ ", member), z), z.type);
  part.type.number = z.type.number == dtype::complex64 ? dtype::float32 : dtype::float64;
  return part;
}

std::int64_t function::list_length(const syntax& node) {
  const value times = expression(node, {.integer = true});
  if (!times.is_fixed || !times.type.is_whole() || !range_of(times.type).is_single())
    refuse(node, "a list's length must be known when it is translated; use a literal or a global");
  constexpr wide past_the_limit = 5000;
  return static_cast<std::int64_t>(std::min(range_of(times.type).low, past_the_limit));
}

value function::repeated_list(const syntax& node) {
  std::vector<std::string> steps;
  value once = expression(node["left"]);
  if (once.has_effects) once = kept(once, steps);
  const std::int64_t times = list_length(node["right"]);
  std::vector<value> parts;
  for (std::int64_t k = 0; k < times && parts.size() <= most_parts; ++k)
    parts.insert(parts.end(), once.parts.begin(), once.parts.end());
  value made = sequence_of(std::move(parts), kind::list, node);
  made.type.shares_rows = times > 1 && made.type.parts[0].is == kind::list;
  return after(steps, made);
}

/// Only `[row for _ in range(n)]`, which is how Python makes rows that are not one list.
value function::comprehension(const syntax& node) {
  const syntax& over = node["generators"];
  const std::string& counter = over["target"].id();
  bool repeats = node.list("generators").size() == 1 && !counter.empty() && !over["ifs"] &&
                 look_up(over["iter"]["func"]).text == "range" && over["iter"].list("args").size() == 1;
  walk(node["elt"], [&](const syntax& each) { return repeats &= each.id() != counter || each["ctx"].is("Store"); });
  if (!repeats) refuse_syntax(node);
  std::vector<value> parts;
  for (std::int64_t k = list_length(over["iter"]["args"]); k > 0; --k) parts.push_back(expression(node["elt"]));
  return sequence_of(std::move(parts), kind::list, node);
}

}  // namespace ferry::transpile::c
