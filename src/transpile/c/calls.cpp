#include "transpile/c/calls.hpp"

#include <algorithm>
#include <numeric>

#include "transpile/c/builtins.hpp"
#include "transpile/c/conversions.hpp"
#include "transpile/c/expressions.hpp"
#include "transpile/c/indexing.hpp"
#include "transpile/c/integers.hpp"
#include "transpile/c/mixed.hpp"
#include "transpile/c/numeric_functions.hpp"
#include "transpile/c/sequencing.hpp"
#include "transpile/c/variables.hpp"
#include "transpile/names.hpp"

namespace ferry::transpile::c {
namespace {

constexpr std::string_view work_item_functions =
    "get_global_id get_global_size get_global_offset get_local_id get_local_size get_group_id get_num_groups "
    "get_work_dim";

bool returns_value(const syntax& function) {
  bool found = function.is("Lambda");
  walk(function, [&](const syntax& node) { return !(found |= node.is("Return") && node["value"]); });
  return found;
}

/// One function cannot test another's parameter.
demand across_a_call(const demand& wanted) {
  return std::ranges::all_of(wanted.masks, &demand::mask::is_slot) ? wanted : demand();
}

std::optional<value> pseudo_function(function& in, const syntax& node) {
  const std::string& name = node["func"].id();
  const std::vector<syntax>& given = node.list("args");
  const auto expect_arguments = [&](std::size_t count) {
    if (given.size() != count) in.refuse(node, "{} was given {} arguments; give it {}", name, given.size(), count);
  };
  if (is_among(name, work_item_functions)) {
    value index = call_foreign(in, external(name), node);
    index.has_effects = false;
    return cast(in, index, plain_integer({0, wide{1} << 48}));
  }
  if (name == "ADDR" || name == "REFD") {
    expect_arguments(1);
    const value inner = expression(in, given[0]);
    const bool is_known = name == "ADDR" ? inner.type.is != kind::foreign : inner.type.is == kind::pointer;
    value made(prefix(name == "ADDR" ? "&" : "*", inner), !is_known ? foreign()
                                                          : name == "ADDR"
                                                              ? pointer_to(bare(inner.type))
                                                              : element_type(inner.type.parts[0], in.is_loop()));
    if (name == "ADDR" && given[0].is("Subscript")) {
      const type whole = expression(in, given[0]["value"]).type;
      if (whole.is == kind::pointer) made.type = whole;
    }
    made.owner = inner.owner;
    return made;
  }
  const bool is_cast = name == "CAST";
  if (!is_cast && !name.starts_with("new_")) return std::nullopt;
  expect_arguments(is_cast ? 2 : 1);
  // The original's manual spells one cast `prt_int`.
  const std::string spelled = !is_cast              ? name.substr(4)
                              : given[0].is("Name") ? given[0].id()
                                                    : given[0]["value"].text();
  type wanted = type_from_string(in.source, node, spelled.starts_with("prt_") ? "ptr_" + spelled.substr(4) : spelled,
                                 in.all.target);
  in.all.print.note_declared(wanted.is == kind::pointer ? wanted.parts[0] : wanted);
  value inner = expression(in, given.back(),
                           {wanted.is_whole() && !wanted.is_bool(), wanted.is_whole() && size_of(wanted.number) <= 4});
  const bool cuts =
      wanted.is_whole() && wanted.number != dtype::int64 && !wanted.is_bool() && holds_integers(inner.type);
  in.own.tree.cut(given.back(), cuts ? demand{64} : demand());
  if (inner.type.is_numeric() && !inner.type.is_number())
    inner = convert(in, cuts ? low_bits(in, inner) : inner, wanted, node);
  if (wanted.is == kind::pointer && inner.type.is == kind::pointer && wanted.parts[0].qualifiers.empty()) {
    const std::string& qualifiers = inner.type.parts[0].qualifiers;
    wanted.parts[0].qualifiers = qualifiers.starts_with("__") ? qualifiers.substr(0, qualifiers.find(' ') + 1) : "";
  }
  if (inner.parts.empty())
    return wanted.is_bool() || inner.constant ? cast(in, convert(in, inner, wanted, node), wanted)
                                              : cast(in, inner, wanted);
  if (wanted.is != kind::named) return convert(in, inner, wanted, node);
  const std::string_view lane = lane_type_of(wanted.spelling);
  std::vector<expr> parts;
  parts.reserve(inner.parts.size());
  for (const value& each : inner.parts) {
    const value part = as_one_type(in, each, node);
    parts.push_back(lane.empty() || !part.type.is_number()
                        ? part
                        : cast(in, part, type_from_string(in.source, node, lane, in.all.target)));
  }
  return value(compound_of(wanted, parts), wanted);
}

/// By parameter; null for one that takes its default.
std::vector<const syntax*> argument_nodes(function& in, const definition& callee, const syntax& node) {
  const std::vector<const syntax*> parameters = parameters_of(callee.tree);
  std::vector<const syntax*> given;
  given.reserve(parameters.size());
  for (const syntax& each : node.list("args")) given.push_back(&each);
  if (given.size() > parameters.size())
    in.refuse(node, "{} takes {} arguments, and was given {}; remove the rest", callee.name, parameters.size(),
              given.size());
  given.resize(parameters.size());
  for (const syntax& keyword : node.list("keywords")) {
    const auto named =
        std::ranges::find(parameters, keyword["arg"].text(), [](const syntax* each) { return (*each)["arg"].text(); });
    if (named == parameters.end() || given[named - parameters.begin()] != nullptr) {
      in.refuse(keyword, "{} has no parameter left for this; name one of its own", callee.name);
    }
    given[named - parameters.begin()] = &keyword["value"];
  }
  return given;
}

/// Python computes arguments as they are written, which with keywords need not be in the order of the parameters.
void keep_written_order(function& in, const syntax& call, const std::vector<const syntax*>& nodes,
                        std::vector<value>& arguments, std::vector<expr>& steps) {
  std::vector<std::size_t> places(call.list("args").size());
  std::iota(places.begin(), places.end(), 0);
  for (const syntax& keyword : call.list("keywords"))
    places.push_back(std::ranges::find(nodes, &keyword["value"]) - nodes.begin());
  std::vector<value> written(places.size());
  std::ranges::transform(places, written.begin(), [&](std::size_t place) { return arguments[place]; });
  keep_order(in, written, steps);
  for (std::size_t k = 0; k < places.size(); ++k) arguments[places[k]] = std::move(written[k]);
}

std::vector<value> arguments_for(function& in, const definition& callee, const syntax& node,
                                 const std::vector<type>& declared) {
  const std::vector<const syntax*> parameters = parameters_of(callee.tree);
  const std::vector<const syntax*> given = argument_nodes(in, callee, node);
  std::vector<value> arguments;
  for (std::size_t k = 0; k < given.size(); ++k) {
    if (given[k] != nullptr) {
      arguments.push_back(expression(in, *given[k], {!declared.empty() && declared[k].is_whole()}));
      continue;
    }
    const std::string& name = (*parameters[k])["arg"].text();
    const outside fallback = callee.look_up({'=' + name});
    if (fallback.is == outside::form::absent) in.refuse(node, "{} needs a value for '{}'; pass one", callee.name, name);
    arguments.push_back(from_outside(in, fallback, node));
  }
  return arguments;
}

value call_function(function& in, const definition& callee, const syntax& node) {
  std::vector<type> types = callee.is_exported ? declared_parameters(callee, in.all.target) : std::vector<type>();
  std::vector<value> given = arguments_for(in, callee, node, types);
  const std::vector<const syntax*> nodes = argument_nodes(in, callee, node);
  std::vector<expr> steps;
  keep_written_order(in, node, nodes, given, steps);
  // A loop's functions are all inlined, so more instances of them cost little.
  const bool keeps_ranges = in.is_loop() && !in.is_native();
  for (std::size_t k = types.size(); k < given.size(); ++k) {
    if (given[k].type.is == kind::foreign)
      in.refuse(node, "the type of argument {} is not known; wrap it, as in new_int(...)", k + 1);
    types.push_back(given[k].parts.empty() || given[k].type.is != kind::list
                        ? parameter_type(given[k].type, keeps_ranges)
                        : bare(given[k].type));
  }
  instance& called =
      in.all.instantiate(callee, types, callee.is_exported ? demand() : across_a_call(in.own.tree.demand_of(node)));
  if (called.is_in_progress) {
    if (in.all.target != target::c99 && !in.is_native())
      in.refuse(node, "{} cannot recurse; write a loop", in.target_name());
    if (!std::exchange(called.lowered.is_recursive, true)) in.all.note_change();
  }
  const std::vector<const syntax*> parameters = parameters_of(callee.tree);
  std::vector<expr> arguments;
  for (std::size_t k = 0; k < given.size(); ++k) {
    if (nodes[k] != nullptr) {
      const bool is_whole = holds_integers(given[k].type) && holds_integers(types[k]);
      in.own.tree.cut(*nodes[k], is_whole ? across_a_call(called.tree.demand_of(*parameters[k])) : demand());
      if (const std::optional<type> stored = called.stored[(*parameters[k])["arg"].text()])
        widen_list(in, *nodes[k], *stored);
    }
    arguments.push_back(assignable(in, given[k], types[k], node));
    if (called.written.contains((*parameters[k])["arg"].text())) in.note_write(given[k]);
    if (types[k].is == kind::pointer && in.all.is_checked)
      arguments.push_back(length_of(given[k]).value_or(integer(-1)));
  }

  if (called.has_effects) in.note_effects();
  // Until a recursive function's result is known, it counts as the least of numbers.
  value made(
      call_own(called.lowered.symbol, arguments),
      called.result.value_or(called.is_in_progress && returns_value(callee.tree) ? plain(dtype::boolean) : type()));
  made.has_effects = called.has_effects || std::ranges::any_of(given, &value::has_effects);
  return after(steps, std::move(made));
}

/// Another language's operator, whose rules are not NumPy's. A mixed argument gives a call for each of its types.
value call_overloaded(function& in, const outside& callee, const syntax& node) {
  std::vector<value> given;
  for (const syntax& each : node.list("args")) {
    given.push_back(expression(in, each));
    if (!given.back().type.is_numeric()) in.refuse(each, "this gives {}; give a number", describe(given.back().type));
  }
  std::vector<expr> steps;
  keep_order(in, given, steps);
  const auto call_one = [&](const std::vector<value>& each) {
    std::vector<dtype> numbers;
    std::vector<type> types;
    std::vector<expr> arguments;
    for (const value& one : each) {
      numbers.push_back(one.type.number);
      types.push_back(firm(one.type.number));
      arguments.push_back(cast(in, one, types.back()));
    }
    const instance& called = in.all.instantiate(callee.overload(numbers), types);
    if (called.has_effects) in.note_effects();
    value made(call_own(called.lowered.symbol, arguments), called.result.value_or(type()));
    made.has_effects = called.has_effects || std::ranges::any_of(each, &value::has_effects);
    return made;
  };
  return after(steps, for_each_type(in, given, node, call_one));
}

}  // namespace

value call(function& in, const syntax& node) {
  const syntax& callee = node["func"];
  if (!in.is_loop() && callee.is("Name") && !in.is_local(callee.id())) {
    if (std::optional<value> made = pseudo_function(in, node)) return *made;
  }
  const outside found = look_up(in, callee);
  if (found.is == outside::form::function) return call_function(in, *found.function, node);
  if (found.is == outside::form::overloaded) return call_overloaded(in, found, node);
  if (!node.list("keywords").empty())
    in.refuse(node["keywords"], "this function takes no keywords in {}; pass its arguments by position",
              in.target_name());
  if (found.is == outside::form::builtin) return call_builtin(in, found.text, node);
  if (in.is_loop()) {
    const value given = expression(in, callee);
    in.refuse(callee, "{} cannot be called; call a Python function by its name", describe(given.type));
  }
  return call_foreign(in, found.is == outside::form::verbatim ? external(found.text) : expression(in, callee), node);
}

value call_foreign(function& in, const expr& callee, const syntax& node) {
  const bool is_named = callee.is(expr_kind::external) || callee.is(expr_kind::verbatim);
  const std::string name = is_named ? callee.node().text : "";
  if (header_of(name) == "math.h" && !name.starts_with("is") &&
      !is_among(name, "frexp ldexp modf remquo scalbn ilogb lrint lround nan signbit")) {
    std::vector<value> given;
    for (const syntax& each : node.list("args")) given.push_back(as_one_type(in, expression(in, each), each));
    const bool has_suffix = name.ends_with('f') && !header_of(name.substr(0, name.size() - 1)).empty();
    if (!has_suffix && std::ranges::all_of(given, [](const value& each) { return each.type.is_number(); }))
      return math_call(
          in, name, given,
          in.all.target == target::opencl &&
              std::ranges::any_of(given, [](const value& each) { return each.type.number == dtype::float32; }),
          node);
  }

  if (header_of(name) != "math.h") in.all.note_library_call();
  const bool waits = name.ends_with("barrier") || name.find("_group_") != std::string::npos;
  if (waits && !is_among(name, work_item_functions) && !std::exchange(in.all.waits_for_group, true))
    in.all.note_change();
  std::vector<expr> arguments;
  type result = foreign();
  for (const syntax& each : node.list("args")) {
    value given = expression(in, each);
    if (given.type.is_numeric()) given = as_one_type(in, given, each);
    if (!given.parts.empty())
      in.refuse(each, "{} has no type for {} here; name one, as in CAST(float4, (a, b, c, d))", in.target_name(),
                describe(given.type));
    const bool may_be_written = given.type.is == kind::pointer && !given.type.parts[0].qualifiers.ends_with("const ");
    if (may_be_written && !is_among(name, "printf puts strlen strcmp")) in.note_write(given);
    if (in.all.target == target::opencl && given.type.is_real() && given.constant)
      given = cast(in, given, firm(dtype::float32));
    if (header_of(name) == "math.h" && given.type.is == kind::named) result = given.type;
    arguments.push_back(given);
  }
  value made(call_of(callee, arguments), result);
  if (!is_among(name, work_item_functions)) in.note_effects();
  made.has_effects = true;
  return made;
}

}  // namespace ferry::transpile::c
