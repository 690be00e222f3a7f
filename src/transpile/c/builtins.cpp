// Python's built-in functions, and those of `math`, `operator`, NumPy and Ferry.
#include <algorithm>
#include <numbers>

#include "transpile/c/function.hpp"
#include "transpile/names.hpp"

namespace ferry::transpile::c {
namespace {

constexpr std::string_view of_one_real =
    "acos acosh asin asinh atan atanh cbrt cos cosh erf erfc exp exp2 expm1 fabs lgamma log log10 log1p log2 rint sin "
    "sinh sqrt tan tanh tgamma";
constexpr std::string_view of_two_reals = "atan2 copysign fmax fmin fmod hypot nextafter pow remainder";

std::string_view operator_named(std::string_view name) {
  static const std::map<std::string_view, std::string_view> operators{
      {"add", "Add"},          {"sub", "Sub"},     {"subtract", "Sub"},       {"mul", "Mult"},
      {"multiply", "Mult"},    {"truediv", "Div"}, {"floordiv", "FloorDiv"},  {"mod", "Mod"},
      {"power", "Pow"},        {"and_", "BitAnd"}, {"bitwise_and", "BitAnd"}, {"or_", "BitOr"},
      {"bitwise_or", "BitOr"}, {"xor", "BitXor"},  {"bitwise_xor", "BitXor"}};
  const auto found = operators.find(name);
  return found == operators.end() ? "" : found->second;
}

}  // namespace

value function::math_call(std::string_view name, const std::vector<value>& given, bool is_numpy, const syntax& at) {
  type common = plain(dtype::float64);
  for (const value& each : given) common = promote(common, each.type);
  if (common.is_complex()) refuse(at, "{} takes no complex number here; compute the two parts apart", name);
  // Python's own compute in double, which would cost a device much.
  const bool is_single = common.number == dtype::float32 && (is_numpy || all_.target != target::c99);
  const type real = is_single ? common : is_numpy ? firm(dtype::float64) : plain(dtype::float64);
  std::vector<fragment> arguments;
  arguments.reserve(given.size());
  for (const value& each : given) arguments.push_back(cast(each, real));
  return {call_of(all_.math(name, real.number), arguments), real};
}

value function::extreme(std::string_view helper, const std::vector<value>& given, const syntax& at) {
  value best = given.front();
  for (std::size_t k = 1; k < given.size(); ++k) {
    const type both = join(best.type, given[k].type).value_or(type());
    if (!both.is_whole() && !both.is_real())
      refuse(at, "{} and {} have no order here; give real numbers", describe(best.type), describe(given[k].type));
    best = with_helper(helper, {best, given[k]}, widened(both));
  }
  return best;
}

std::optional<value> function::python_builtin(std::string_view name, const std::vector<value>& given,
                                              const syntax& at) {
  const value& x = given.front();
  const type whole = x.type.is_whole() && x.type.number == dtype::uint64 ? plain(dtype::uint64) : plain(dtype::int64);
  if ((name == "min" || name == "max") && given.size() > 1) return extreme(fmt::format("py_{}", name), given, at);
  if (given.size() == 2) {
    if (name == "pow") return binary("Pow", x, given[1], at);
    if (name == "complex" && is_loop()) {
      const type part = promote(promote(x.type, given[1].type), plain(dtype::float64));
      return value(call_of("__builtin_complex", {convert(x, part, at), convert(given[1], part, at)}),
                   promote(part, plain(dtype::complex128)));
    }
    if (name != "divmod") return std::nullopt;
    std::vector<std::string> steps;
    const value a = kept(x, steps);
    const value b = kept(given[1], steps);
    const value both = sequence_of({binary("FloorDiv", a, b, at), binary("Mod", a, b, at)}, kind::tuple, at);
    return after(steps, convert(both, both.type, at));
  }
  if (given.size() != 1) return std::nullopt;
  if (name == "int") return x.type.is == kind::foreign ? cast(x, whole) : convert(x, whole, at);
  if (name == "float")
    return x.type.is == kind::foreign ? cast(x, plain(dtype::float64)) : convert(x, plain(dtype::float64), at);
  if (name == "bool") return truth(x, at);
  if (name == "ord") return cast(convert(x, plain(dtype::uint8), at), plain(dtype::int64));
  if (name == "round" && x.type.is_number())
    return cast(x.type.is_whole() ? x : math_call("rint", given, false, at), whole);
  if (name == "abs" && x.type.is_whole())
    return x.type.number == dtype::uint64 ? x : with_helper("py_abs", given, promote(x.type, x.type));
  if (name == "abs" && x.type.is_real()) return value(call_of(all_.math("fabs", x.type.number), {x}), x.type);
  if (name == "abs" && x.type.is_complex()) {
    std::vector<std::string> steps;
    const value z = kept(x, steps);
    type part = x.type;
    part.number = part.number == dtype::complex64 ? dtype::float32 : dtype::float64;
    return after(steps,
                 {call_of(all_.math("hypot", part.number), {prefix("__real__ ", z), prefix("__imag__ ", z)}), part});
  }
  if (name == "len" && x.type.is_text() && all_.target == target::c99) {
    all_.include("string.h");
    return cast({call_of("strlen", {x}), foreign()}, whole);
  }
  if (name == "len") {
    std::optional<value> length = length_of(x);
    if (!length) refuse(at, "{} has no length in {}; pass the length as a parameter", describe(x.type), target_name());
    return length;
  }
  if (!is_among(name, "min max sum") || (x.type.is != kind::tuple && x.type.is != kind::list)) return std::nullopt;
  std::vector<std::string> steps;
  const std::vector<value> parts = parts_of(x, steps);
  if (name != "sum") return after(steps, extreme(fmt::format("py_{}", name), parts, at));
  value total = integer(0);
  for (const value& part : parts) total = binary("Add", total, part, at);
  return after(steps, total);
}

std::optional<value> function::math_builtin(std::string_view module, std::string_view name,
                                            const std::vector<value>& given, const syntax& at) {
  const bool is_numpy = module == "numpy";
  const value& x = given.front();
  const std::string function = name == "gamma" ? "tgamma" : replaced(std::string(name), "arc", "a");
  if (given.size() == 2) {
    if (!operator_named(name).empty()) return binary(operator_named(name), x, given[1], at);
    if (name == "minimum" || name == "maximum") return extreme(fmt::format("py_{}", name), given, at);
    if (name == "gcd" && x.type.is_whole() && given[1].type.is_whole())
      return with_helper("py_gcd", given, plain(dtype::int64));
    if (name == "log")
      return binary("Div", math_call("log", {x}, false, at), math_call("log", {given[1]}, false, at), at);
    if (is_numpy && name == "remainder") return binary("Mod", x, given[1], at);
    return is_among(function, of_two_reals) ? std::optional(math_call(function, given, is_numpy, at)) : std::nullopt;
  }
  if (given.size() == 3 && name == "clip")
    return extreme("py_minimum", {extreme("py_maximum", {x, given[1]}, at), given[2]}, at);
  if (given.size() == 3 && name == "where") return choose(truth(x, at), given[1], given[2], at);
  if (given.size() != 1) return std::nullopt;
  if (name == "abs" || name == "absolute") return python_builtin("abs", given, at);
  if (name == "square") return binary("Pow", x, integer(2), at);
  if (name == "radians" || name == "degrees") {
    return binary("Mult", x, constant(name == "radians" ? std::numbers::pi / 180 : 180 / std::numbers::pi, at), at);
  }
  if (is_among(name, "floor ceil trunc")) {
    const value rounded = x.type.is_whole() ? x : math_call(name, given, is_numpy, at);
    return is_numpy ? rounded : cast(rounded, plain(dtype::int64));
  }
  if (is_among(name, "isnan isinf isfinite") && !x.type.is_complex()) {
    all_.include("math.h");
    const value real = x.type.is_real() ? x : cast(x, plain(dtype::float32));
    return truth({call_of(fmt::format("{}{}", is_loop() ? "__builtin_" : "", name), {real}), foreign()}, at);
  }
  for (int k = 0; k <= static_cast<int>(is_loop() ? dtype::complex128 : dtype::float64); ++k) {
    if (name == to_string(static_cast<dtype>(k))) return convert(x, as_element(firm(static_cast<dtype>(k))), at);
  }
  return is_among(function, of_one_real) ? std::optional(math_call(function, given, is_numpy, at)) : std::nullopt;
}

value function::atomic(std::string_view name, const syntax& node) {
  const std::vector<syntax>& given = node.list("args");
  const bool compares = name == "compare_exchange";
  if (!is_loop())
    refuse(node,
           "Ferry's atomics are for ferry.parallel_for; in a kernel call OpenCL's, as in atomic_add(ADDR(a[i]), 1)");
  if (given.size() != (compares ? 4 : 3))
    refuse(node, "atomic_{} takes an array, an index{} and a value; pass those", name,
           compares ? ", what is expected" : "");
  syntax subscripted = node;
  subscripted.kind = "Subscript";
  subscripted.fields = {{"value", {given[0]}}, {"slice", {given[1]}}};
  const value place = subscript(subscripted);
  const bool needs_integers = compares || is_among(name, "and or xor");
  if (!place.owner.starts_with('#') || place.type.is_bool() || place.type.is_complex() ||
      (needs_integers && !place.type.is_whole())) {
    refuse(node, "atomic_{} needs one element of an array of {}; give it that", name,
           needs_integers ? "integers" : "integers or floats");
  }
  note_write(place);
  std::vector<fragment> arguments{prefix("&", place)};
  for (std::size_t k = 2; k < given.size(); ++k)
    arguments.push_back(convert(expression(given[k]), place.type, given[k]));
  value made(call_of(fmt::format("ferry_atomic_{}", name), arguments), place.type);
  made.has_effects = true;
  return made;
}

value function::print(const syntax& node) {
  if (!is_loop()) refuse(node, "{} has no print; call printf", target_name());
  std::vector<value> given;
  for (const syntax& each : node.list("args")) {
    const auto* text = each.is("Constant") ? std::get_if<std::string>(&each["value"].value) : nullptr;
    given.push_back(text != nullptr ? value({c_string(*text)}, pointer_to({.spelling = "char"})) : expression(each));
    given.back().is_simple |= text != nullptr;
  }
  std::vector<std::string> steps;
  keep_order(given, steps);
  std::vector<std::string> conversions;
  std::vector<fragment> arguments(1);
  for (const value& each : given) {
    if (each.type.is_text() || each.type.is_bool()) {
      conversions.emplace_back("%s");
      arguments.push_back(
          {each.type.is_text() ? each.code : fmt::format(R"(({} ? "True" : "False"))", each.at(binding::primary))});
    } else if (each.type.is_whole()) {
      conversions.emplace_back(each.type.number == dtype::uint64 ? "%lu" : "%ld");
      arguments.push_back({"(long)" + each.at(binding::primary)});
    } else if (each.type.is_real()) {
      conversions.emplace_back(each.type.number == dtype::float32 ? "%.7g" : "%.15g");
      arguments.push_back(each);
    } else {
      refuse(node, "a loop cannot print {}; print real numbers and strings", describe(each.type));
    }
  }
  arguments.front() = {c_string(fmt::format("{}\n", fmt::join(conversions, " ")))};
  note_effects();
  value made(call_of("__builtin_printf", arguments), type());
  made.has_effects = true;
  return after(steps, std::move(made));
}

value function::call_builtin(std::string_view name, const syntax& node) {
  constexpr std::string_view atomics = "ferry.atomic_";
  if (name.starts_with(atomics)) return atomic(name.substr(atomics.size()), node);
  if (name == "print") return print(node);
  const std::string& text = node["args"]["value"].text();
  if (name == "float" && node["args"].is("Constant") && is_among(text, "inf -inf nan"))
    return constant(std::stod(text), node);
  std::vector<value> given;
  for (const syntax& each : node.list("args")) given.push_back(expression(each));
  std::vector<std::string> steps;
  keep_order(given, steps);
  const std::size_t dot = name.find('.');
  const bool are_numbers = std::ranges::all_of(given, [](const value& each) { return each.type.is_number(); });
  if (std::ranges::any_of(given, [](const value& each) { return each.type.is_opaque(); }) && name != "int" &&
      name != "float") {
    return call_foreign({std::string(name.substr(dot + 1))}, node);
  }
  std::optional<value> made;
  if (!given.empty() && dot == std::string_view::npos) made = python_builtin(name, given, node);
  if (!given.empty() && dot != std::string_view::npos && are_numbers)
    made = math_builtin(name.substr(0, dot), name.substr(dot + 1), given, node);
  if (!made)
    refuse(node, "{} has no {} for these arguments; work on single numbers, or write it as a Python function",
           target_name(), name);
  made->has_effects |= std::ranges::any_of(given, &value::has_effects);
  return after(steps, *made);
}

}  // namespace ferry::transpile::c
