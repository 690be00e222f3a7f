// Calls of Python functions, of `ocl`'s pseudo-functions, and of the target's own.
#include <algorithm>

#include "transpile/c/function.hpp"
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

/// A function is translated for each set of these, so they say little of the values. A loop's are all inlined anyway.
type as_parameter(const type& given, bool keeps_ranges) {
  if (given.is == kind::list) return given;
  const auto without_constants = [](const auto& self, type each) -> type {
    if (each.is != kind::large) each.constant.reset();
    each.choices.clear();
    for (type& part : each.parts) part = self(self, part);
    return each;
  };
  return keeps_ranges ? coarse(without_constants(without_constants, widened(given))) : bare(widened(given));
}

/// One function cannot test another's parameter.
demand across_a_call(const demand& wanted) {
  return std::ranges::all_of(wanted.masks, &demand::mask::is_slot) ? wanted : demand();
}

}  // namespace

value function::call(const syntax& node) {
  const syntax& callee = node["func"];
  if (!is_loop() && callee.is("Name") && !is_local(callee.id())) {
    if (std::optional<value> made = pseudo_function(node)) return *made;
  }
  const outside found = look_up(callee);
  if (found.is == outside::form::function) return call_function(*found.function, node);
  if (!node.list("keywords").empty())
    refuse(node["keywords"], "this function takes no keywords in {}; pass its arguments by position", target_name());
  if (found.is == outside::form::builtin) return call_builtin(found.text, node);
  if (is_loop()) {
    const value given = expression(callee);
    refuse(callee, "{} cannot be called; call a Python function by its name", describe(given.type));
  }
  return call_foreign(found.is == outside::form::verbatim ? fragment{found.text} : expression(callee), node);
}

std::optional<value> function::pseudo_function(const syntax& node) {
  const std::string& name = node["func"].id();
  const std::vector<syntax>& given = node.list("args");
  const auto require = [&](std::size_t count) {
    if (given.size() != count) refuse(node, "{} was given {} arguments; give it {}", name, given.size(), count);
  };
  if (is_among(name, work_item_functions)) {
    value index = call_foreign({name}, node);
    index.has_effects = false;
    return cast(index, plain_integer({0, wide{1} << 48}));
  }
  if (name == "ADDR" || name == "REFD") {
    require(1);
    const value inner = expression(given[0]);
    const bool is_known = name == "ADDR" ? inner.type.is != kind::foreign : inner.type.is == kind::pointer;
    value made(prefix(name == "ADDR" ? "&" : "*", inner), !is_known        ? foreign()
                                                          : name == "ADDR" ? pointer_to(bare(inner.type))
                                                                           : as_element(inner.type.parts[0]));
    if (name == "ADDR" && given[0].is("Subscript")) {
      const type whole = expression(given[0]["value"]).type;
      if (whole.is == kind::pointer) made.type = whole;
    }
    made.owner = inner.owner;
    return made;
  }
  const bool is_cast = name == "CAST";
  if (!is_cast && !name.starts_with("new_")) return std::nullopt;
  require(is_cast ? 2 : 1);
  // The original's manual spells one cast `prt_int`.
  const std::string spelled = !is_cast              ? name.substr(4)
                              : given[0].is("Name") ? given[0].id()
                                                    : given[0]["value"].text();
  type wanted =
      type_from_string(source_, node, spelled.starts_with("prt_") ? "ptr_" + spelled.substr(4) : spelled, all_.target);
  value inner = expression(given.back(),
                           {wanted.is_whole() && !wanted.is_bool(), wanted.is_whole() && size_of(wanted.number) <= 4});
  const bool cuts =
      wanted.is_whole() && wanted.number != dtype::int64 && !wanted.is_bool() && holds_integers(inner.type);
  own_.tree.cut(given.back(), cuts ? demand{64} : demand());
  if (inner.type.is_numeric() && !inner.type.is_number()) inner = convert(cuts ? low_bits(inner) : inner, wanted, node);
  if (wanted.is == kind::pointer && inner.type.is == kind::pointer && wanted.parts[0].qualifiers.empty()) {
    const std::string& qualifiers = inner.type.parts[0].qualifiers;
    wanted.parts[0].qualifiers = qualifiers.starts_with("__") ? qualifiers.substr(0, qualifiers.find(' ') + 1) : "";
  }
  if (inner.parts.empty())
    return wanted.is_bool() || inner.constant ? cast(convert(inner, wanted, node), wanted) : cast(inner, wanted);
  if (wanted.is != kind::named) return convert(inner, wanted, node);
  const std::string_view lane = lane_type_of(wanted.spelling);
  std::vector<fragment> parts;
  parts.reserve(inner.parts.size());
  for (const value& each : inner.parts) {
    const value part = as_one_type(each, node);
    parts.push_back(
        lane.empty() || !part.type.is_number() ? part : cast(part, type_from_string(source_, node, lane, all_.target)));
  }
  return value({fmt::format(fmt::runtime(lane.empty() ? "({}){{{}}}" : "({})({})"), wanted.spelling, listed(parts)),
                binding::unary},
               wanted);
}

/// By parameter; null for one that takes its default.
std::vector<const syntax*> function::argument_nodes(const definition& callee, const syntax& node) {
  const std::vector<const syntax*> parameters = parameters_of(callee.tree);
  std::vector<const syntax*> given;
  given.reserve(parameters.size());
  for (const syntax& each : node.list("args")) given.push_back(&each);
  if (given.size() > parameters.size())
    refuse(node, "{} takes {} arguments, and was given {}; remove the rest", callee.name, parameters.size(),
           given.size());
  given.resize(parameters.size());
  for (const syntax& keyword : node.list("keywords")) {
    const auto named =
        std::ranges::find(parameters, keyword["arg"].text(), [](const syntax* each) { return (*each)["arg"].text(); });
    if (named == parameters.end() || given[named - parameters.begin()] != nullptr) {
      refuse(keyword, "{} has no parameter left for this; name one of its own", callee.name);
    }
    given[named - parameters.begin()] = &keyword["value"];
  }
  return given;
}

std::vector<value> function::arguments_for(const definition& callee, const syntax& node,
                                           const std::vector<type>& declared) {
  const std::vector<const syntax*> parameters = parameters_of(callee.tree);
  const std::vector<const syntax*> given = argument_nodes(callee, node);
  std::vector<value> arguments;
  for (std::size_t k = 0; k < given.size(); ++k) {
    if (given[k] != nullptr) {
      arguments.push_back(expression(*given[k], {!declared.empty() && declared[k].is_whole()}));
      continue;
    }
    const std::string& name = (*parameters[k])["arg"].text();
    const outside fallback = callee.look_up({'=' + name});
    if (fallback.is == outside::form::absent) refuse(node, "{} needs a value for '{}'; pass one", callee.name, name);
    arguments.push_back(from_outside(fallback, node));
  }
  return arguments;
}

value function::call_function(const definition& callee, const syntax& node) {
  std::vector<type> types = callee.is_exported ? declared_parameters(callee, all_.target) : std::vector<type>();
  std::vector<value> given = arguments_for(callee, node, types);
  std::vector<std::string> steps;
  keep_order(given, steps);
  for (std::size_t k = types.size(); k < given.size(); ++k) {
    if (given[k].type.is == kind::foreign)
      refuse(node, "the type of argument {} is not known; wrap it, as in new_int(...)", k + 1);
    types.push_back(given[k].parts.empty() || given[k].type.is != kind::list
                        ? as_parameter(given[k].type, is_loop() && !all_.is_native)
                        : bare(given[k].type));
  }
  instance& called =
      all_.instantiate(callee, types, callee.is_exported ? demand() : across_a_call(own_.tree.demand_of(node)));
  if (called.is_in_progress) {
    if (all_.target != target::c99 && !all_.is_native) refuse(node, "{} cannot recurse; write a loop", target_name());
    if (!std::exchange(called.is_recursive, true)) all_.note_change();
  }
  const std::vector<const syntax*> parameters = parameters_of(callee.tree);
  const std::vector<const syntax*> nodes = argument_nodes(callee, node);
  std::vector<fragment> arguments;
  for (std::size_t k = 0; k < given.size(); ++k) {
    if (nodes[k] != nullptr) {
      const bool is_whole = holds_integers(given[k].type) && holds_integers(types[k]);
      own_.tree.cut(*nodes[k], is_whole ? across_a_call(called.tree.demand_of(*parameters[k])) : demand());
      if (const std::optional<type> stored = called.stored[(*parameters[k])["arg"].text()])
        widen_list(*nodes[k], *stored);
    }
    arguments.push_back(assignable(given[k], types[k], node));
    if (called.written.contains((*parameters[k])["arg"].text())) note_write(given[k]);
    if (types[k].is == kind::pointer && all_.is_checked) arguments.push_back(length_of(given[k]).value_or(integer(-1)));
  }
  if (!all_.context(false).empty()) arguments.push_back({std::string(all_.context(false))});
  if (called.has_effects) note_effects();
  // Until a recursive function's result is known, it counts as the least of numbers.
  value made(
      call_of(called.symbol, arguments),
      called.result.value_or(called.is_in_progress && returns_value(callee.tree) ? plain(dtype::boolean) : type()));
  made.has_effects = called.has_effects || std::ranges::any_of(given, &value::has_effects);
  return after(steps, std::move(made));
}

value function::call_foreign(const fragment& callee, const syntax& node) {
  const std::string& name = callee.code;
  if (header_of(name) == "math.h" && !name.starts_with("is") &&
      !is_among(name, "frexp ldexp modf remquo scalbn ilogb lrint lround nan signbit")) {
    std::vector<value> given;
    for (const syntax& each : node.list("args")) given.push_back(as_one_type(expression(each), each));
    const bool has_suffix = name.ends_with('f') && !header_of(name.substr(0, name.size() - 1)).empty();
    if (!has_suffix && std::ranges::all_of(given, [](const value& each) { return each.type.is_number(); }))
      return math_call(
          name, given,
          all_.target == target::opencl &&
              std::ranges::any_of(given, [](const value& each) { return each.type.number == dtype::float32; }),
          node);
  }
  all_.include(header_of(name));
  if (header_of(name) != "math.h") all_.note_library_call();
  const bool waits = name.ends_with("barrier") || name.find("_group_") != std::string::npos;
  if (waits && !is_among(name, work_item_functions) && !std::exchange(all_.waits_for_group, true)) all_.note_change();
  std::vector<fragment> arguments;
  type result = foreign();
  for (const syntax& each : node.list("args")) {
    value given = expression(each);
    if (given.type.is_numeric()) given = as_one_type(given, each);
    if (!given.parts.empty())
      refuse(each, "{} has no type for {} here; name one, as in CAST(float4, (a, b, c, d))", target_name(),
             describe(given.type));
    const bool may_be_written = given.type.is == kind::pointer && !given.type.parts[0].qualifiers.ends_with("const ");
    if (may_be_written && !is_among(name, "printf puts strlen strcmp")) note_write(given);
    if (all_.target == target::opencl && given.type.is_real() && given.constant)
      given = cast(given, firm(dtype::float32));
    if (header_of(name) == "math.h" && given.type.is == kind::named) result = given.type;
    arguments.push_back(given);
  }
  value made(call_of(callee.at(binding::primary), arguments), result);
  if (!is_among(name, work_item_functions)) note_effects();
  made.has_effects = true;
  return made;
}

}  // namespace ferry::transpile::c
