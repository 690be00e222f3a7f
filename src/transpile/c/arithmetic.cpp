#include "transpile/c/arithmetic.hpp"

#include <bit>
#include <cmath>
#include <limits>

#include "transpile/c/conversions.hpp"
#include "transpile/c/expressions.hpp"
#include "transpile/c/integers.hpp"
#include "transpile/c/logic.hpp"
#include "transpile/c/mixed.hpp"
#include "transpile/c/sequencing.hpp"
#include "transpile/names.hpp"

namespace ferry::transpile::c {
namespace {

constexpr interval counts{0, std::numeric_limits<std::int64_t>::max()};

dtype in_c(const value& given) {
  return given.is_c_int || (given.type.is_whole() && given.type.number < dtype::int32) ? dtype::int32
                                                                                       : given.type.number;
}

value on_numbers(function& in, std::string_view op, const value& a, const value& b, const syntax& at, context wanted) {
  const bool are_plain = a.type.is_plain_whole() && b.type.is_plain_whole();
  const bool is_real = gives_real(op, a.type, b.type, wanted.integer);
  if (a.type.is == kind::large || b.type.is == kind::large) {
    if (are_plain && !is_real) return on_integers(in, op == "Div" ? "FloorDiv" : op, a, b, at, wanted);
    const auto usable = [&](const value& each, const value& other) {
      if (each.type.is != kind::large) return each;
      return other.type.is_whole() && !is_real ? as_long(in, each, at) : as_real(in, each, at);
    };
    return on_numbers(in, op, usable(a, b), usable(b, a), at, wanted);
  }
  type common = common_type(op, a.type, b.type);
  const bool is_bitwise = op.starts_with("Bit") || op.ends_with("Shift");
  if (is_bitwise && !common.is_whole())
    in.refuse(at, "`{}` takes integers, and this has {}; use int()", symbol_of(op), describe(common));
  if (const std::optional<type> both = logical_type(op, a.type, b.type))
    return {infix(a, op == "Add" ? "|" : op == "Mult" ? "&" : symbol_of(op), b), *both};
  const bool stays_in_int = wanted.may_wrap && common.is_whole() && in_c(a) == dtype::int32 && in_c(b) == dtype::int32;
  if (stays_in_int) common.number = dtype::int32;

  // NumPy's integers wrap, and a wrapped plain one has the same low bits.
  const bool must_fit =
      op != "Div" && op != "Pow" && (size_of(common.number) < 8 || in.own.tree.demand_of(at).is_exact());
  value made = are_plain && !stays_in_int && !is_real && op != "Div" ? on_integers(in, op, a, b, at, wanted)
               : must_fit && common.is_whole()
                   ? in_common_type(in, op, fitting(in, a, common, at), fitting(in, b, common, at), common, at, wanted)
                   : in_common_type(in, op, a, b, common, at, wanted);
  if (const std::optional<double> known = made.type.is_plain ? known_result(op, a.type, b.type) : std::nullopt)
    made.type.constant = *known;
  if (const std::optional<dtype> form = shared_form(a, b); form && is_exact_in(*form, op, a.type, b.type, made.type))
    made.also_as = {*form, in_type(in, a, symbol_of(op), b, firm(*form))};
  return made;
}

value divide(function& in, std::string_view op, const value& a, value b, const type& common, const syntax& at,
             context wanted) {
  if (!common.is_whole()) {
    if (op == "Div") return in_type(in, a, "/", b, common);
    if (common.is_complex()) in.refuse(at, "a complex number has no floor; use `/`");
    return with_helper(in, op == "Mod" ? "py_remainder" : "py_floor_ratio", {a, b}, common);
  }
  const std::optional<std::int64_t> known =
      b.known_integer() != nullptr ? std::optional(*b.known_integer()) : std::nullopt;
  const bool are_exact = fits_exactly(a.type, dtype::float64) && fits_exactly(b.type, dtype::float64);
  // A kernel goes on after a failure, with values that may be outside their ranges.
  if (in.all.is_checked && (range_of(b.type).holds(0) || (in.all.target == target::opencl && !b.constant))) {
    const bool is_unsigned = b.type.number == dtype::uint64;
    b = {call_of(intrinsic::nonzero, {in.add_check(at, "ZeroDivisionError", "an integer is divided by zero"), b}),
         plain(dtype::int64)};
    if (is_unsigned) b = cast(in, b, plain(dtype::uint64));
  }
  if (op == "Div" && !wanted.integer) {
    const type ratio = ratio_type(common);
    if (in.all.is_checked && common.is_plain && !are_exact) {
      std::vector<expr> steps;
      const value x = kept(in, a, steps);
      const value y = kept(in, b, steps);
      return checked(steps, {call_helper("py_ratio", dtype::int64, {x, high_word(x), y, high_word(y)}), ratio});
    }
    return in_type(in, a, "/", b, ratio);
  }
  if (const auto divisor = static_cast<std::uint64_t>(known.value_or(0));
      op != "Div" && known > 0 && std::has_single_bit(divisor)) {
    const bool is_rest = op == "Mod";
    return cast(in,
                in_type(in, a, is_rest ? "&" : ">>",
                        integer(is_rest ? static_cast<std::int64_t>(divisor - 1) : std::countr_zero(divisor)),
                        promote(plain(a.type.number), b.type)),
                common);
  }
  const bool cannot_trap = known.value_or(-1) != -1 || !in.all.is_checked;
  if (common.number == dtype::uint64 || (op == "Div" && cannot_trap))
    return cast(in, in_type(in, a, symbol_of(op), b, common), common);
  return with_helper(in, op == "Div" ? "py_quotient" : op == "Mod" ? "py_mod" : "py_floor_divide", {a, b}, common);
}

value whole_power(function& in, const value& base, std::int64_t exponent, const type& common) {
  std::vector<expr> steps;
  const value x = kept(in, cast(in, base, common), steps);
  value result = x;
  const auto count = static_cast<std::uint64_t>(std::abs(exponent));
  for (std::uint64_t bit = std::bit_floor(count) / 2; bit != 0; bit /= 2) {
    result = kept(in, result, steps);
    result = in_type(in, result, "*", result, common);
    if ((count & bit) != 0) result = in_type(in, result, "*", x, common);
  }
  value made = checked(steps, exponent < 0 ? in_type(in, integer(1), "/", result, common) : result);
  made.has_effects = base.has_effects;
  return made;
}

value power(function& in, const value& a, const value& b, const type& common, const syntax& at) {
  const std::int64_t* known = b.known_integer();
  const bool squares = known != nullptr && *known == 2;
  if (squares && (a.is_simple || common.is_complex())) {
    std::vector<expr> steps;
    const value held = kept(in, a, steps);
    return after(steps, cast(in, in_type(in, held, "*", held, common), common));
  }
  // NumPy's and Numba's whole powers multiply too, and pow takes twenty times as long.
  const std::vector<double> exponents = b.is_fixed ? values_of(b.type) : std::vector<double>();
  if (in.is_loop() && !common.is_whole() && exponents.size() == 1 && exponents[0] != 0 &&
      std::abs(exponents[0]) <= 64 && std::trunc(exponents[0]) == exponents[0]) {
    return whole_power(in, a, static_cast<std::int64_t>(exponents[0]), bare(common));
  }
  if (common.is_complex()) return with_helper(in, "py_complex_pow", {cast(in, a, common), cast(in, b, common)}, common);
  if (squares) return with_helper(in, "py_square", {a}, common);
  if (const type real = power_type(common, b.type); real.is_real()) {
    return {call_math("pow", real.number, {cast(in, a, real), cast(in, b, real)}), real};
  }
  return with_helper(
      in, "py_power",
      {a, within(in, b, counts, at, "ValueError", "an integer has a negative exponent; make the base a float")},
      common);
}

value on_others(function& in, std::string_view op, const value& a, const value& b, const syntax& at) {
  const bool moves_pointer =
      a.type.is == kind::pointer && (op == "Add" || op == "Sub") && (b.type.is_whole() || b.type.is == kind::foreign);
  if (moves_pointer) {
    value moved(infix(a, symbol_of(op), b), a.type);
    moved.owner = a.owner;
    return moved;
  }
  const auto is_operand = [](const value& each) { return each.type.is_opaque() || each.type.is_number(); };
  if (!is_operand(a) || !is_operand(b) || op == "MatMult") {
    in.refuse(at, "{} cannot do this with {} and {}; work on single elements", in.target_name(), describe(a.type),
              describe(b.type));
  }
  if (op == "Pow" || op == "FloorDiv")
    in.refuse(at, "an operand's type is not known here; declare it first, as in `x = new_int(...)`");
  const type result = opaque_type(a.type, b.type);
  // OpenCL refuses a scalar that is wider than the vector's lanes.
  const std::string_view lane = lane_type_of(result.spelling);
  const auto as_lane = [&](const value& each) {
    return each.type.is_number() && !lane.empty() ? cast(in, each, type_from_string(in.source, at, lane, in.all.target))
                                                  : each;
  };
  return {infix(as_lane(a), symbol_of(op), as_lane(b)), result};
}

}  // namespace

value binary_node(function& in, const syntax& node, context wanted) {
  const std::string& op = node["op"].kind;
  if (op == "Mult" && node["left"].is("List")) return repeated_list(in, node);
  const context inner{wanted.integer, wanted.may_wrap && wraps_alike(op)};
  const value left = expression(in, node["left"], inner);
  const value right = expression(in, node["right"], {inner.integer && op != "Pow", inner.may_wrap});
  note_mask(in, op, left, node["left"], right, node["right"]);
  return binary(in, op, left, right, node, {wanted.integer, inner.may_wrap});
}

value binary(function& in, std::string_view op, value a, value b, const syntax& at, context wanted) {
  const bool is_ratio = op == "Div" && a.type.is != kind::large && b.type.is != kind::large;
  std::optional<value> known = is_ratio ? std::nullopt : folded(in, op, a, b, at);
  // Variables keep their names in the code, unless the operation could not run on them.
  const bool could_run = known && known->type.is_whole() && a.type.is_whole() && b.type.is_whole() &&
                         !on_plain_integers(op, a.type, b.type).may_overflow;
  if (known && ((a.constant && b.constant) || !could_run)) return *known;
  std::vector<value> operands{std::move(a), std::move(b)};
  std::vector<expr> steps;
  keep_order(in, operands, steps);
  value made = for_each_type(in, operands, at, [&](const std::vector<value>& each) {
    const bool are_numbers = each[0].type.is_numeric() && each[1].type.is_numeric();
    return are_numbers && op != "MatMult" ? on_numbers(in, op, each[0], each[1], at, wanted)
                                          : on_others(in, op, each[0], each[1], at);
  });
  made.has_effects |= operands[0].has_effects || operands[1].has_effects;
  if (known) made = cast(in, made, known->type);
  made.is_fixed = known.has_value();
  made.slot.reset();
  return after(steps, std::move(made));
}

value in_type(function& in, const value& a, std::string_view symbol, const value& b, const type& result) {
  const bool is_promoted = result.is_whole() && result.number < dtype::int32;
  const type wide = is_promoted ? firm(dtype::int32) : result;
  const auto lowered = [&](const value& each) {
    const bool is_spelled_anew = each.constant && wide.is_real() && !each.type.is_whole();
    const bool is_real_factor = wide.is_complex() && !each.type.is_complex();
    if (is_real_factor) return cast(in, each, part_type(firm(wide.number)));
    const bool is_at_hand = each.also_as && each.also_as->first == wide.number;
    return in_c(each) > wide.number || is_spelled_anew || is_at_hand ? cast(in, each, wide) : each;
  };
  value left = lowered(a);
  value right = lowered(b);
  if (in_c(left) != wide.number && in_c(right) != wide.number) {
    value& changed =
        (right.constant && !left.constant) || (wide.is_complex() && right.type.is_complex()) ? right : left;
    changed = cast(in, changed, wide);
  }
  return {infix(left, symbol, right), wide};
}

value with_helper(function& in, std::string_view helper, const std::vector<value>& operands, const type& result) {
  const dtype number = result.is_whole() && result.number != dtype::uint64 ? dtype::int64 : result.number;
  std::vector<expr> arguments;
  arguments.reserve(operands.size());
  for (const value& each : operands) arguments.push_back(each.type.is_real() ? cast(in, each, firm(number)) : each);
  return cast(in, {call_helper(helper, number, arguments), firm(number)}, result);
}

/// Integers wrap here.
value in_common_type(function& in, std::string_view op, const value& a, const value& b, const type& common,
                     const syntax& at, context wanted) {
  if (op == "Pow") return power(in, a, b, common, at);
  if (op == "Div" || op == "FloorDiv" || op == "Mod") return divide(in, op, a, b, common, at, wanted);
  if (!op.ends_with("Shift")) return {cast(in, in_type(in, a, symbol_of(op), b, common), common), common};
  const std::int64_t* count = b.known_integer();
  if (op == "RShift" && count != nullptr && *count >= 0 && *count < 32)
    return cast(in, {infix(a, ">>", b), firm(in_c(a))}, common);
  return with_helper(in, op == "LShift" ? "py_shift_left" : "py_shift_right",
                     {a, within(in, b, counts, at, "ValueError", "a shift count is negative; shift the other way")},
                     common);
}

value unary_node(function& in, const syntax& node, context wanted) {
  const std::string& op = node["op"].kind;
  return op == "Not" ? condition(in, node) : unary(in, op, expression(in, node["operand"], wanted), node, wanted);
}

value unary(function& in, std::string_view op, value given, const syntax& at, context wanted) {
  if (given.type.is == kind::mixed)
    return for_each_type(in, {given}, at, [&](const auto& each) { return unary(in, op, each[0], at, wanted); });
  const bool inverts = op == "Invert";
  if (!given.type.is_opaque() && (!given.type.is_numeric() || (inverts && !holds_integers(given.type)))) {
    in.refuse(at, "this operator does not take {}; give it {}", describe(given.type),
              inverts ? "an integer" : "a number");
  }
  if (inverts && given.type.is_bool() && !given.type.is_plain) return {prefix("!", given), given.type};
  const double* real = given.type.known_real();
  if (op == "USub" && real != nullptr && given.constant) return real_constant(-*real, given.type);
  type result = unary_type(op, given.type, wanted.may_wrap && in_c(given) == dtype::int32);
  if (op == "UAdd") return given.type.is_whole() ? cast(in, given, result) : given;
  if (given.type.is_plain_whole() && (given.is_fixed || size_of(result.number) == 8)) {
    const integer_outcome exact = on_plain_integers("Sub", integer(inverts ? -1 : 0).type, given.type);
    const bool needs_care = exact.may_overflow && (in.all.is_checked || !in.own.tree.demand_of(at).is_exact());
    if (given.is_fixed || needs_care || range_of(given.type).high > counts.high || given.type.is == kind::large)
      return binary(in, "Sub", integer(inverts ? -1 : 0), given, at, wanted);
    result = exact.may_overflow ? bare(exact.result) : exact.result;
  }
  if (given.type.is_whole()) given = cast(in, given, bare(result));
  value made(prefix(inverts ? "~" : "-", given), result.is_whole() ? firm(in_c(given)) : result);
  made.has_effects = given.has_effects;
  return result.is_whole() ? cast(in, made, result) : made;
}

}  // namespace ferry::transpile::c
