#include <algorithm>
#include <cmath>

#include "transpile/javascript/scope.hpp"
#include "transpile/names.hpp"

namespace ferry::transpile::javascript {
namespace {

using form = outside::form;

constexpr std::string_view helped_builtins =
    "all any dict divmod enumerate float int len list max min range reversed round sorted str sum zip";
constexpr std::string_view helped_methods =
    "append clear copy count endswith extend get index insert items join keys lower pop remove replace sort split "
    "startswith "
    "strip upper values";
constexpr std::string_view math_functions =
    "acos acosh asin asinh atan atan2 atanh cbrt ceil cos cosh exp expm1 floor hypot log10 log1p log2 pow sin sinh "
    "sqrt tan tanh trunc";

fragment object_of(const std::vector<fragment>& keys_and_values) {
  std::vector<fragment> entries;
  for (std::size_t k = 0; k < keys_and_values.size(); k += 2) {
    const fragment& key = keys_and_values[k];
    const bool is_plain = key.code.starts_with('"') && key.binds == binding::primary && key.code.ends_with('"') &&
                          key.code != "\"__proto__\"";
    entries.push_back(
        {fmt::format(fmt::runtime(is_plain ? "{}: {}" : "[{}]: {}"), key.code, keys_and_values[k + 1].as_argument())});
  }
  return {'{' + listed(entries) + '}', binding::unary};
}

}  // namespace

fragment scope::expression(const syntax& node) {
  fragment made = plain_expression(node);
  if (source_.rewrite) made.code = source_.rewrite(node, made.code);
  return made;
}

std::vector<fragment> scope::expressions(const std::vector<syntax>& nodes) {
  std::vector<fragment> all;
  all.reserve(nodes.size());
  for (const syntax& each : nodes)
    all.push_back(each.is("Starred") ? fragment{"..." + help("py_list", {expression(each["value"])}).code}
                                     : expression(each));
  return all;
}

fragment scope::plain_expression(const syntax& node) {
  if (node.is("Constant")) return constant(node["value"].value, node);
  if (node.is("Name") || node.is("Attribute")) return named(node);
  if (node.is("BinOp")) return binary(node, expression(node["left"]), node["left"], node["right"]);
  if (node.is("UnaryOp")) return unary(node);
  if (node.is("BoolOp")) return either(node);
  if (node.is("Compare")) return comparison(node);
  if (node.is("Call")) return call(node);
  if (node.is("IfExp")) return choice(condition(node["test"]), expression(node["body"]), expression(node["orelse"]));
  if (node.is("Lambda")) return scope(all_, source_, node, this).translate(out_.depth);
  if (node.is("List") || node.is("Tuple")) return {'[' + listed(expressions(node.list("elts"))) + ']'};
  if (node.is("ListComp") || node.is("GeneratorExp") || node.is("DictComp")) return comprehension(node);
  if (node.is("JoinedStr")) return formatted(node);
  if (node.is("NamedExpr"))
    return {fmt::format("({} = {})", pattern(node["target"]), expression(node["value"]).as_argument())};
  if (node.is("Dict")) {
    std::vector<fragment> all;
    for (std::size_t k = 0; k < node.list("keys").size(); ++k) {
      if (!node.list("keys")[k]) refuse(node, "`**` cannot be translated to JavaScript; copy the entries in a loop");
      all.insert(all.end(), {expression(node.list("keys")[k]), expression(node.list("values")[k])});
    }
    return object_of(all);
  }
  if (!node.is("Subscript")) refuse_syntax(node);
  const syntax& within = node["slice"];
  std::vector<fragment> arguments{expression(node["value"])};
  if (!within.is("Slice")) return help("py_get", {arguments[0], expression(within)});
  for (const char* part : {"lower", "upper", "step"})
    arguments.push_back(within[part] ? expression(within[part]) : fragment{"null"});
  return help("py_slice", arguments);
}

fragment scope::constant(const literal& given, const syntax& at) {
  if (std::holds_alternative<std::monostate>(given)) return {"null"};
  if (const auto* truth = std::get_if<bool>(&given)) return {*truth ? "true" : "false"};
  if (const auto* text = std::get_if<std::string>(&given)) return {javascript_string(*text)};
  if (const auto* real = std::get_if<double>(&given)) {
    return {std::isnan(*real)   ? "NaN"
            : std::isinf(*real) ? (*real < 0 ? "-Infinity" : "Infinity")
                                : real_text(*real),
            binding::unary};
  }
  constexpr std::int64_t largest_exact = std::int64_t{1} << 53;
  const auto* whole = std::get_if<std::int64_t>(&given);
  if (whole == nullptr || *whole > largest_exact || *whole < -largest_exact) {
    refuse(at, "JavaScript has no such value; use a float, a string, or an integer of at most 53 bits");
  }
  return {std::to_string(*whole), binding::unary};
}

outside scope::look_up(const syntax& node) const {
  const std::vector<std::string> path = path_of(node);
  return path.empty() || is_local(path.front()) ? outside() : source_.look_up(path);
}

fragment scope::from_outside(const outside& found, const syntax& at) {
  std::vector<fragment> parts;
  parts.reserve(found.parts.size());
  for (const outside& part : found.parts) parts.push_back(from_outside(part, at));
  switch (found.is) {
    case form::constant: return constant(found.value, at);
    case form::verbatim: return {found.text};
    case form::function: return {all_.name_of(*found.function)};
    case form::builtin: return builtin(found.text, at);
    case form::tuple: return {'[' + listed(parts) + ']'};
    case form::dict: return object_of(parts);
    default:
      refuse(at, "this holds {}, which JavaScript cannot use; keep to numbers, strings, lists and dicts", found.text);
  }
}

fragment scope::named(const syntax& node) {
  if (node.is("Name") && is_local(node.id())) return {javascript_name(node.id())};
  const outside found = look_up(node);
  const bool is_known = found.is != form::absent && found.is != form::unusable;
  if (node.is("Name") && (all_.is_shared(node.id()) || found.is == form::tuple || found.is == form::dict)) {
    return {all_.global(node.id(), is_known ? from_outside(found, node).code : "undefined")};
  }
  if (is_known) return from_outside(found, node);
  return {node.is("Name") ? node.id() : expression(node["value"]).at(binding::primary) + '.' + node["attr"].text()};
}

fragment scope::builtin(const std::string& name, const syntax& at) {
  static const std::map<std::string_view, const char*> native{{"abs", "Math.abs"},
                                                              {"math.fabs", "Math.abs"},
                                                              {"pow", "Math.pow"},
                                                              {"print", "console.log"},
                                                              {"math.isnan", "Number.isNaN"},
                                                              {"math.isfinite", "isFinite"},
                                                              {"chr", "String.fromCodePoint"}};
  if (const auto found = native.find(name); found != native.end()) return {found->second};
  const bool is_math = name.starts_with("math.");
  const std::string stem = name.substr(name.find('.') + 1);
  if (is_math && is_among(stem, math_functions)) return {"Math." + stem};
  if (is_among(stem, is_math ? "copysign degrees fmod gcd isinf log radians" : "ord") ||
      is_among(name, helped_builtins))
    return {all_.helper("py_" + stem)};
  if (name == "bool" || name == "tuple") return {all_.helper(name == "bool" ? "py_truth" : "py_list")};
  refuse(at, "JavaScript has no {}; write it as a Python function", name);
}

fragment scope::call(const syntax& node) {
  const syntax& callee = node["func"];
  if (callee.id() == "new" && !is_local("new") && node.list("args").size() == 1) {
    const syntax& made = node["args"];
    return made.is("Call")
               ? call_of("new " + expression(made["func"]).at(binding::primary), expressions(made.list("args")))
               : call_of("new " + expression(made).at(binding::primary), {});
  }
  if (callee.id().starts_with("new_") && look_up(callee).is != form::function && !is_local(callee.id()) &&
      node.list("args").size() < 2) {
    const fragment value = node["args"] ? expression(node["args"]) : fragment{"undefined"};
    return is_among(callee.id(), "new_int new_long new_short") ? call_of("Math.trunc", {value}) : value;
  }
  const outside found = look_up(callee);
  if (found.is == form::builtin && found.text == "pow" && node.list("args").size() == 3)
    refuse(node, "JavaScript's pow has no modulus; write a loop");
  std::vector<fragment> arguments = expressions(node.list("args"));
  // Keywords may put the arguments into another order than that in which Python computes them.
  const bool keeps_order =
      node.list("keywords").size() > 1 && std::ranges::any_of(node.list("keywords"), may_have_effects);
  std::string steps;
  const auto in_turn = [&](const fragment& argument) -> fragment {
    if (!keeps_order || argument.code.starts_with("...")) return argument;
    const std::string held = temporary();
    steps += fmt::format("{} = {}, ", held, argument.as_argument());
    return {held};
  };
  for (fragment& each : arguments) each = in_turn(each);
  for (const syntax& keyword : node.list("keywords")) {
    const std::vector<const syntax*> parameters =
        found.is == form::function ? parameters_of(found.function->tree) : std::vector<const syntax*>();
    const auto named =
        std::ranges::find(parameters, keyword["arg"].text(), [](const syntax* each) { return (*each)["arg"].text(); });
    if (named == parameters.end()) refuse(keyword, "JavaScript has no keywords; pass this argument by position");
    arguments.resize(std::max<std::size_t>(arguments.size(), named - parameters.begin() + 1), {"undefined"});
    arguments[named - parameters.begin()] = in_turn(expression(keyword["value"]));
  }
  if (callee.is("Attribute") && found.is == form::absent && is_among(callee["attr"].text(), helped_methods)) {
    arguments.insert(arguments.begin(), {expression(callee["value"]), {javascript_string(callee["attr"].text())}});
    return help("py_method", arguments);
  }
  const fragment made = call_of(expression(callee).at(binding::primary), arguments);
  return steps.empty() ? made : fragment{fmt::format("({}{})", steps, made.code)};
}

fragment scope::comprehension(const syntax& node) {
  const std::set<std::string> outer_locals = locals_;
  const std::string result = add_unique(symbols_, "made");
  std::string loops;
  // The first iterable is outside the comprehension's own names.
  const fragment first = help("py_items", {expression(node["generators"]["iter"])});
  const std::string first_name = add_unique(symbols_, "items");
  for (const syntax& each : node.list("generators")) {
    const std::string over = loops.empty() ? first_name : help("py_items", {expression(each["iter"])}).code;
    for (const std::string& name : bound_names(each["target"])) locals_.insert(name);
    loops += fmt::format("for (var {} of {}) ", pattern(each["target"]), over);
    for (const syntax& test : each.list("ifs")) loops += fmt::format("if ({}) ", condition(test).code);
  }
  const fragment add = node.is("DictComp")
                           ? help("py_set", {{result}, expression(node["key"]), expression(node["value"])})
                           : call_of(result + ".push", {expression(node["elt"])});
  locals_ = outer_locals;
  return call_of(fmt::format("(({0}, {1}) => {{ {2}{3}; return {1}; }})", first_name, result, loops, add.code),
                 {first, {node.is("DictComp") ? "{}" : "[]"}});
}

fragment scope::formatted(const syntax& node) {
  fragment whole;
  for (const syntax& part : node.list("values")) {
    const std::string& style = part["format_spec"]["values"]["value"].text();
    const bool is_fixed = style.size() == 3 && style[0] == '.' && style[1] >= '0' && style[1] <= '9' && style[2] == 'f';
    const auto* conversion = std::get_if<std::int64_t>(&part["conversion"].value);
    if ((part["format_spec"] && !is_fixed) || (conversion != nullptr && *conversion == 'r')) {
      refuse(node, "JavaScript has only plain fields and those like {{x:.2f}}; use one of those");
    }
    const fragment piece =
        part.is("Constant") ? expression(part)
        : is_fixed ? call_of(expression(part["value"]).at(binding::primary) + ".toFixed", {{style.substr(1, 1)}})
                   : help("py_str", {expression(part["value"])});
    whole = whole.code.empty() ? piece : infix(whole, "+", piece);
  }
  return whole.code.empty() ? fragment{"\"\""} : whole;
}

}  // namespace ferry::transpile::javascript
