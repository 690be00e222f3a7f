#include "transpile/c/numeric_functions.hpp"

#include <algorithm>
#include <numbers>
#include <span>

#include "transpile/c/arithmetic.hpp"
#include "transpile/c/builtins.hpp"
#include "transpile/c/conversions.hpp"
#include "transpile/c/expressions.hpp"
#include "transpile/c/integers.hpp"
#include "transpile/c/logic.hpp"
#include "transpile/c/sequencing.hpp"
#include "transpile/names.hpp"

namespace ferry::transpile::c {
namespace {

constexpr std::string_view of_one_real =
    "acos acosh asin asinh atan atanh cbrt cos cosh erf erfc exp exp2 expm1 fabs lgamma log log10 log1p log2 rint sin "
    "sinh sqrt tan tanh tgamma";
constexpr std::string_view of_one_complex =
    "acos acosh asin asinh atan atanh cos cosh exp log log10 log2 sin sinh sqrt tan tanh";
constexpr std::string_view of_two_reals = "atan2 copysign fmax fmin fmod hypot nextafter";

/// An operator of the syntax tree, and the functions that apply it.
using operator_names = std::pair<std::string_view, std::string_view>;
constexpr operator_names unary_operators[] = {
    {"USub", "neg negative"}, {"UAdd", "pos positive"}, {"Invert", "invert bitwise_invert"}};
constexpr operator_names binary_operators[] = {{"Add", "add"},
                                               {"Sub", "sub subtract"},
                                               {"Mult", "mul multiply"},
                                               {"Div", "truediv divide"},
                                               {"FloorDiv", "floordiv floor_divide"},
                                               {"Mod", "mod remainder"},
                                               {"Pow", "pow power"},
                                               {"BitAnd", "and_ bitwise_and"},
                                               {"BitOr", "or_ bitwise_or"},
                                               {"BitXor", "xor bitwise_xor"},
                                               {"LShift", "lshift left_shift bitwise_left_shift"},
                                               {"RShift", "rshift right_shift bitwise_right_shift"}};
constexpr operator_names comparisons[] = {{"Eq", "eq equal"},   {"NotEq", "ne not_equal"},
                                          {"Lt", "lt less"},    {"LtE", "le less_equal"},
                                          {"Gt", "gt greater"}, {"GtE", "ge greater_equal"}};
constexpr operator_names connectives[] = {{"&&", "logical_and"}, {"||", "logical_or"}, {"!=", "logical_xor"}};

/// The operator that the function of this name applies. It is empty if the table has none.
std::string_view operator_named(std::span<const operator_names> table, std::string_view name) {
  const auto found = std::ranges::find_if(table, [&](const auto& row) { return is_among(name, row.second); });
  return found == table.end() ? "" : found->first;
}

std::string name_in_c(std::string_view name) {
  return name == "gamma" ? "tgamma" : replaced(std::string(name), "arc", "a");
}

/// The type that NumPy gives to a choice between them.
type chosen_type(const type& a, const type& b) {
  if (a.is_bool() && b.is_bool()) return firm(dtype::boolean);
  const type both = common_type("", collapsed(a), collapsed(b));
  return firm(both.is_plain_whole() ? dtype::int64 : both.number);
}

/// Converts both to the type of a choice between them. Unless it `wraps`, one of Python's integers must fit that.
std::vector<value> in_one_type(function& in, const value& a, const value& b, const syntax& at, bool wraps = false) {
  const type both = in.is_loop() ? chosen_type(a.type, b.type) : selection_type(a.type, b.type);
  const auto converted = [&](const value& each) {
    return convert(in, wraps ? each : fitting(in, each, both, at), both, at);
  };
  return {converted(a), converted(b)};
}

value bound_by(function& in, std::string_view helper, const value& a, const value& b, const syntax& at) {
  if (a.type.is_complex() || b.type.is_complex())
    in.refuse(at, "{} and {} have no order here; give real numbers", describe(a.type), describe(b.type));
  const std::vector<value> both = in_one_type(in, a, b, at);
  return with_helper(in, helper, both, bare(both[0].type));
}

/// As np.clip, which takes one of Python's integers for no bound if it lies beyond the result's type on its own side.
value clipped(function& in, value x, std::optional<value> low, std::optional<value> high, const syntax& at) {
  if (in.is_loop()) {
    type all = firm(array_dtype(collapsed(x.type), ""));
    for (const std::optional<value>& each : {low, high}) all = each ? chosen_type(all, each->type) : all;
    const auto bring_near = [&](std::optional<value>& bound, std::string_view helper, wide interval::* end) {
      if (!bound || !bound->type.is_plain_whole() || !is_integer(all.number)) return;
      const value limit = constant(in, as_literal(limits_of(all.number).*end), at);
      bound = extreme(in, helper, {limit, *bound}, at);
    };
    bring_near(low, "max", &interval::low);
    bring_near(high, "min", &interval::high);
    for (std::optional<value>* each : {&low, &high}) {
      if (*each) *each = convert(in, fitting(in, **each, all, at), all, at);
    }
    x = convert(in, x, all, at);
  }
  if (low) x = bound_by(in, "py_maximum", x, *low, at);
  return high ? bound_by(in, "py_minimum", x, *high, at) : x;
}

/// Nothing unless the function gives one of its operands.
std::optional<value> selection(function& in, std::string_view name, const std::vector<value>& given, const syntax& at) {
  if (given.size() == 2 && is_among(name, "minimum maximum"))
    return bound_by(in, fmt::format("py_{}", name), given[0], given[1], at);
  if (given.size() == 2 && name == "clip_below") return clipped(in, given[0], given[1], {}, at);
  if (given.size() == 2 && name == "clip_above") return clipped(in, given[0], {}, given[1], at);
  if (given.size() != 3) return std::nullopt;
  if (name == "clip") return clipped(in, given[0], given[1], given[2], at);
  if (!is_among(name, "where wrapping_where")) return std::nullopt;
  const std::vector<value> both = in_one_type(in, given[1], given[2], at, name != "where");
  return choose(in, truth(in, given[0], at), both[0], both[1], at);
}

std::optional<value> of_two_numbers(function& in, std::string_view name, const value& x, const value& y, bool is_numpy,
                                    const syntax& at) {
  if (const std::string_view op = operator_named(binary_operators, name); !op.empty()) return binary(in, op, x, y, at);
  if (const std::string_view op = operator_named(comparisons, name); !op.empty()) return compare(in, op, x, y, at);
  if (const std::string_view symbol = operator_named(connectives, name); !symbol.empty())
    return value(infix(truth(in, x, at), symbol, truth(in, y, at)),
                 in.is_loop() ? firm(dtype::boolean) : plain(dtype::boolean));
  if (name == "gcd" && holds_integers(x.type) && holds_integers(y.type)) {
    const auto magnitude = [&](const value& each) {
      return as_long(
          in, python_builtin(in, "abs", {python_builtin(in, "int", {each}, at).value_or(each)}, at).value_or(each), at);
    };
    return with_helper(in, "py_gcd", {magnitude(x), magnitude(y)}, plain(dtype::int64));
  }
  if (x.type.is == kind::large) return of_two_numbers(in, name, as_real(in, x, at), y, is_numpy, at);
  if (y.type.is == kind::large) return of_two_numbers(in, name, x, as_real(in, y, at), is_numpy, at);
  if (name == "log")
    return binary(in, "Div", math_call(in, "log", {x}, false, at), math_call(in, "log", {y}, false, at), at);
  if (const type real = floating_type({x.type, y.type}); name == "logaddexp" && real.is_real())
    return with_helper(in, "py_logaddexp", {x, y}, real);
  if (!is_among(name_in_c(name), of_two_reals)) return std::nullopt;
  return math_call(in, name_in_c(name), {x, y}, is_numpy, at);
}

}  // namespace

value math_call(function& in, std::string_view name, const std::vector<value>& given, bool is_numpy, const syntax& at) {
  std::vector<type> types(given.size());
  std::ranges::transform(given, types.begin(), &value::type);
  const type common = floating_type(types);
  if (common.is_complex()) in.refuse(at, "{} takes no complex number here; compute the two parts apart", name);
  const auto call_in = [&](const type& real) {
    std::vector<expr> arguments;
    arguments.reserve(given.size());
    for (const value& each : given) arguments.push_back(cast(in, each, real));
    return value(call_math(name, real.number, arguments), real);
  };
  // NumPy takes the smallest float that holds its integers.
  const auto is_short = [](const type& each) { return !each.is_plain && size_of(each.number) == 2; };
  const auto is_wider = [](const type& each) { return each.is_plain ? each.is_real() : size_of(each.number) > 2; };
  const bool are_short = in.is_loop() && std::ranges::any_of(types, is_short) && std::ranges::none_of(types, is_wider);
  if (is_numpy) return call_in(firm(common.number == dtype::float32 || are_short ? dtype::float32 : dtype::float64));
  // Python's own give a double, which costs a device much. Where that is narrowed at once, a float will do.
  value made = call_in(plain(dtype::float64));
  const auto is_single = [](const value& each) { return fits_exactly(each.type, dtype::float32); };
  if (in.all.target != target::c99 && common.number == dtype::float32 && std::ranges::all_of(given, is_single))
    made.also_as = {dtype::float32, call_in(common)};
  return made;
}

value extreme(function& in, std::string_view name, const std::vector<value>& given, const syntax& at) {
  value best = given.front();
  for (std::size_t k = 1; k < given.size(); ++k) {
    const value& next = given[k];
    const type both = join(best.type, next.type, in.all.rule).value_or(type());
    if (!both.is_numeric() || collapsed(both).is_complex())
      in.refuse(at, "{} and {} have no order here; give real numbers", describe(best.type), describe(next.type));
    if (both.is_number() && best.type.is_number() && next.type.is_number()) {
      const type result = extreme_type(name == "min", best.type, next.type, both);
      best = with_helper(in, fmt::format("py_{}", name), {best, next}, result);
      continue;
    }
    std::vector<expr> steps;
    const value a = kept(in, best, steps);
    const value b = kept(in, next, steps);
    best = checked(steps, choose(in, compare(in, name == "min" ? "Lt" : "Gt", b, a, at), b, a, at));
  }
  return best;
}

std::optional<value> of_one_number(function& in, std::string_view name, const value& x, bool is_numpy,
                                   const syntax& at) {
  const type verdict = is_numpy && in.is_loop() ? firm(dtype::boolean) : plain(dtype::boolean);
  if (const std::string_view op = operator_named(unary_operators, name); !op.empty()) return unary(in, op, x, at);
  if (name == "abs" || name == "absolute") return python_builtin(in, "abs", {x}, at);
  if (x.type.is == kind::large) {
    if (is_among(name, "floor ceil trunc real")) return x;
    return of_one_number(in, name, name.find("int") == std::string_view::npos ? as_real(in, x, at) : as_long(in, x, at),
                         is_numpy, at);
  }
  // NumPy has these for no narrower type.
  if (x.type.is_bool() && !x.type.is_plain && is_numpy && is_among(name, "square conj conjugate"))
    return cast(in, x, firm(dtype::int8));
  if (name == "square") return binary(in, "Pow", x, integer(2), at);
  if (name == "reciprocal") return binary(in, "Div", integer(1), x, at);
  if (name == "logical_not") return value(prefix("!", truth(in, x, at)), verdict);
  if (name == "radians" || name == "degrees") {
    return binary(in, "Mult", is_numpy ? x : convert(in, x, plain(dtype::float64), at),
                  constant(in, name == "radians" ? std::numbers::pi / 180 : 180 / std::numbers::pi, at), at);
  }
  if (is_among(name, "floor ceil trunc round")) {
    // Rounding is exact in the operand's own type.
    const value rounded =
        x.type.is_whole() ? x : math_call(in, name == "round" ? "rint" : name, {x}, is_numpy || !x.type.is_plain, at);
    return is_numpy ? rounded : python_builtin(in, "int", {rounded}, at);
  }
  if (name == "real") return x.type.is_complex() ? complex_part(x, name) : x;
  if (name == "imag")
    return x.type.is_complex() ? complex_part(x, name) : instead_of(x, cast(in, integer(0), bare(x.type)));
  if (name == "conj" || name == "conjugate") return x.type.is_complex() ? value(prefix("~", x), x.type) : x;
  if (name == "sign" && !x.type.is_complex()) return with_helper(in, "py_sign", {x}, bare(x.type));
  if (is_among(name, "isnan isinf isfinite") && x.type.is_complex()) {
    std::vector<expr> steps;
    const value z = kept(in, x, steps);
    const auto test = [&](const char* part) {
      return of_one_number(in, name, complex_part(z, part), is_numpy, at).value_or(z);
    };
    return after(steps, value(infix(test("real"), name == "isfinite" ? "&&" : "||", test("imag")), verdict));
  }
  if (is_among(name, "isnan isinf isfinite signbit") && !x.type.is_complex()) {
    const value real = x.type.is_real() ? x : cast(in, x, plain(dtype::float32));
    const expr test = call_of(intrinsic::classify, {real}, name);
    return value(truth(in, {test, foreign()}, at), verdict);
  }
  for (int k = 0; k <= static_cast<int>(in.is_loop() ? dtype::complex128 : dtype::float64); ++k) {
    if (name != to_string(static_cast<dtype>(k))) continue;
    // NumPy wraps its own integers, and refuses one of Python's that does not fit.
    const type wanted = element_type(firm(static_cast<dtype>(k)), in.is_loop());
    return convert(in, x.type.is_plain ? fitting(in, x, wanted, at) : x, wanted, at);
  }
  if (x.type.is_complex() && is_among(name_in_c(name), of_one_complex))
    return with_helper(in, "py_complex_" + name_in_c(name), {x}, bare(x.type));
  if (!is_among(name_in_c(name), of_one_real)) return std::nullopt;
  return math_call(in, name_in_c(name), {x}, is_numpy, at);
}

std::optional<value> numeric_function(function& in, std::string_view module, std::string_view name,
                                      const std::vector<value>& given, const syntax& at) {
  const auto large = std::ranges::find(given, kind::large, [](const value& each) { return each.type.is; });
  if (in.is_loop() || large == given.end()) {
    if (std::optional<value> chosen = selection(in, name, given, at)) return chosen;
  }
  // NumPy's functions give its own numbers, even for Python's.
  const auto is_plain = [](const value& each) { return each.type.is_number() && each.type.is_plain; };
  const bool converts = name.find_first_of("0123456789") != std::string_view::npos || is_among(name, "real imag");
  if (module == "numpy" && in.is_loop() && !converts && std::ranges::all_of(given, is_plain)) {
    std::vector<value> own = given;
    own[0] = cast(in, own[0], firm(own[0].type.number));
    return numeric_function(in, module, name, own, at);
  }
  if (given.size() == 1) return of_one_number(in, name, given[0], module == "numpy", at);
  if (large != given.end() &&
      (given.size() > 2 || (module == "math" && name != "gcd") || is_among(name, "minimum maximum"))) {
    std::vector<value> reals = given;
    reals[large - given.begin()] = as_real(in, *large, at);
    return numeric_function(in, module, name, reals, at);
  }
  // Unlike NumPy's, math.pow and math.remainder differ from the operators `**` and `%`.
  if (given.size() == 2 && module == "math" && is_among(name, "pow remainder"))
    return math_call(in, name, given, false, at);
  if (given.size() == 2) return of_two_numbers(in, name, given[0], given[1], module == "numpy", at);
  return std::nullopt;
}

}  // namespace ferry::transpile::c
