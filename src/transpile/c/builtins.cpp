#include "transpile/c/builtins.hpp"

#include <algorithm>

#include "transpile/c/arithmetic.hpp"
#include "transpile/c/calls.hpp"
#include "transpile/c/conversions.hpp"
#include "transpile/c/expressions.hpp"
#include "transpile/c/indexing.hpp"
#include "transpile/c/integers.hpp"
#include "transpile/c/logic.hpp"
#include "transpile/c/mixed.hpp"
#include "transpile/c/numeric_functions.hpp"
#include "transpile/c/sequencing.hpp"
#include "transpile/names.hpp"

namespace ferry::transpile::c {
namespace {

value print_numbers(function& in, const std::vector<value>& given, const syntax& at) {
  std::vector<std::string> conversions;
  std::vector<expr> arguments(1);
  for (const value& each : given) {
    if (each.type.is_text() || each.type.is_bool()) {
      conversions.emplace_back("%s");
      arguments.push_back(each.type.is_text() ? expr(each) : choice(each, literal_of("True"), literal_of("False")));
    } else if (each.type.is_whole()) {
      conversions.emplace_back(each.type.number == dtype::uint64 ? "%lu" : "%ld");
      arguments.push_back(cast_to(firm(dtype::int64), each));
    } else if (each.type.is_real()) {
      conversions.emplace_back(each.type.number == dtype::float32 ? "%.7g" : "%.15g");
      arguments.push_back(each);
    } else {
      in.refuse(at, "a loop cannot print {}; print real numbers and strings", describe(each.type));
    }
  }
  arguments.front() = literal_of(fmt::format("{}\n", fmt::join(conversions, " ")));
  value made(call_of(intrinsic::print, arguments), type());
  made.has_effects = true;
  return made;
}

value print(function& in, const syntax& node) {
  if (!in.is_loop()) in.refuse(node, "{} has no print; call printf", in.target_name());
  std::vector<value> given;
  for (const syntax& each : node.list("args")) {
    const auto* text = each.is("Constant") ? std::get_if<std::string>(&each["value"].value) : nullptr;
    given.push_back(text != nullptr ? value(literal_of(*text), pointer_to({.spelling = "char"}))
                                    : expression(in, each));
    given.back().is_simple |= text != nullptr;
  }
  std::vector<expr> steps;
  keep_order(in, given, steps);
  in.note_effects();
  return after(steps, for_each_type(in, given, node, [&](const auto& each) { return print_numbers(in, each, node); }));
}

}  // namespace

std::optional<value> python_builtin(function& in, std::string_view name, const std::vector<value>& given,
                                    const syntax& at) {
  const value& x = given.front();
  const type whole = whole_type(x.type);
  if ((name == "min" || name == "max") && given.size() > 1) return extreme(in, name, given, at);
  if (given.size() == 2) {
    if (name == "pow") return binary(in, "Pow", x, given[1], at);
    if (name == "complex" && in.is_loop()) {
      const type part = plain(dtype::float64);
      return value(call_of(intrinsic::complex, {convert(in, x, part, at), convert(in, given[1], part, at)}),
                   plain(dtype::complex128));
    }
    if (name != "divmod") return std::nullopt;
    std::vector<expr> steps;
    const value a = kept(in, x, steps);
    const value b = kept(in, given[1], steps);
    const value both =
        sequence_of(in, {binary(in, "FloorDiv", a, b, at), binary(in, "Mod", a, b, at)}, kind::tuple, at);
    return after(steps, convert(in, both, both.type, at));
  }
  if (given.size() != 1) return std::nullopt;
  if (x.type.is == kind::large && is_among(name, "int round abs"))
    return name == "abs" && x.type.large()->high < 0 ? unary(in, "USub", x, at) : x;
  if (name == "int" && x.type.is_real()) return truncated(in, x, at);
  if (name == "int") return x.type.is == kind::foreign ? cast(in, x, whole) : convert(in, x, whole, at);
  if (name == "float")
    return x.type.is == kind::foreign ? cast(in, x, plain(dtype::float64)) : convert(in, x, plain(dtype::float64), at);
  if (name == "complex" && in.is_loop()) return convert(in, x, plain(dtype::complex128), at);
  if (name == "bool") return value(truth(in, x, at), plain(dtype::boolean));
  if (name == "ord") return cast(in, convert(in, x, plain(dtype::uint8), at), plain(dtype::int64));
  if (name == "round" && x.type.is_number()) return of_one_number(in, name, x, false, at);
  if (name == "abs" && x.type.is_whole()) {
    if (range_of(x.type).low >= 0) return x.type.is_bool() && x.type.is_plain ? cast(in, x, whole) : x;
    if (!x.type.is_plain) return with_helper(in, "py_abs", given, x.type);
    const type result = magnitude_type(x.type);
    const wide most = range_of(result).high;
    return with_helper(in, "py_abs",
                       {within(in, x, {-most, most}, at, "OverflowError",
                               "the magnitude of -2**63 does not fit 64 bits; use a float")},
                       result);
  }
  if (name == "abs" && x.type.is_real()) return value(call_math("fabs", x.type.number, {x}), bare(x.type));
  if (name == "abs" && x.type.is_complex()) {
    std::vector<expr> steps;
    const value z = kept(in, x, steps);
    return after(steps,
                 math_call(in, "hypot", {complex_part(z, "real"), complex_part(z, "imag")}, !z.type.is_plain, at));
  }
  if (name == "len" && x.type.is_text() && in.all.target == target::c99) {
    std::vector<expr> steps;
    const value text = kept(in, x, steps);
    if (in.all.is_checked)
      steps.push_back(call_of(intrinsic::nonzero, {in.add_check(at, "TypeError", "None has no length"),
                                                   cast_to(firm(dtype::int64), text)}));
    return after(steps, cast(in, {call_of(external("strlen"), {text}), foreign()}, plain_integer({0, longest})));
  }
  if (name == "len") {
    std::optional<value> length = required_length(in, x, at);
    if (!length)
      in.refuse(at, "{} has no length in {}; pass the length as a parameter", describe(x.type), in.target_name());
    return x.has_effects ? instead_of(x, *length) : length;
  }
  if (!is_among(name, "min max sum") || (x.type.is != kind::tuple && x.type.is != kind::list)) return std::nullopt;
  std::vector<expr> steps;
  const std::vector<value> parts = parts_of(in, x, steps);
  if (name != "sum") return after(steps, extreme(in, name, parts, at));
  value total = integer(0);
  for (const value& part : parts) total = binary(in, "Add", total, part, at);
  return after(steps, total);
}

value call_builtin(function& in, std::string_view name, const syntax& node) {
  if (name.starts_with("ferry.atomic_"))
    in.refuse(node,
              "Ferry's atomics are for ferry.parallel_for; in a kernel call OpenCL's, as in atomic_add(ADDR(a[i]), 1)");
  if (name == "print") return print(in, node);
  const std::string& text = node["args"]["value"].text();
  if (name == "float" && node["args"].is("Constant") && is_among(text, "inf -inf nan"))
    return constant(in, std::stod(text), node);
  std::vector<value> given;
  for (const syntax& each : node.list("args")) given.push_back(expression(in, each));
  std::vector<expr> steps;
  keep_order(in, given, steps);
  const std::size_t dot = name.find('.');
  const bool are_numbers = std::ranges::all_of(given, [](const value& each) { return each.type.is_numeric(); });
  if (std::ranges::any_of(given, [](const value& each) { return each.type.is_opaque(); }) && name != "int" &&
      name != "float") {
    return call_foreign(in, external(std::string(name.substr(dot + 1))), node);
  }
  const auto apply = [&](const std::vector<value>& each) {
    std::optional<value> made;
    if (!each.empty() && dot == std::string_view::npos) made = python_builtin(in, name, each, node);
    if (!each.empty() && dot != std::string_view::npos && are_numbers)
      made = numeric_function(in, name.substr(0, dot), name.substr(dot + 1), each, node);
    if (!made)
      in.refuse(node, "{} has no {} for these arguments; work on single numbers, or write it as a Python function",
                in.target_name(), name);
    return *made;
  };
  value made = name == "min" || name == "max" ? apply(given) : for_each_type(in, given, node, apply);
  made.has_effects |= std::ranges::any_of(given, &value::has_effects);
  return after(steps, made);
}

}  // namespace ferry::transpile::c
