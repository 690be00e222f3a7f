#include <bit>
#include <cmath>
#include <limits>

#include "transpile/c/function.hpp"
#include "transpile/names.hpp"
#include "transpile/typed/operations.hpp"

namespace ferry::transpile::c {
namespace {

constexpr interval counts{0, std::numeric_limits<std::int64_t>::max()};

bool wraps_alike(std::string_view op) { return op == "Add" || op == "Sub" || op == "Mult"; }

dtype in_c(const value& given) {
  return given.is_c_int || (given.type.is_whole() && given.type.number < dtype::int32) ? dtype::int32
                                                                                       : given.type.number;
}

}  // namespace

value function::binary_node(const syntax& node, wish wanted) {
  const std::string& op = node["op"].kind;
  if (op == "Mult" && node["left"].is("List")) return repeated_list(node);
  const wish inner{wanted.integer, wanted.may_wrap && wraps_alike(op)};
  const value left = expression(node["left"], inner);
  const value right = expression(node["right"], {inner.integer && op != "Pow", inner.may_wrap});
  note_mask(op, left, node["left"], right, node["right"]);
  return binary(op, left, right, node, {wanted.integer, inner.may_wrap});
}

value function::binary(std::string_view op, value a, value b, const syntax& at, wish wanted) {
  const bool is_ratio = op == "Div" && a.type.is != kind::large && b.type.is != kind::large;
  std::optional<value> known = is_ratio ? std::nullopt : folded(op, a, b, at);
  // Variables keep their names in the code, unless the operation could not run on them.
  const bool could_run = known && known->type.is_whole() && a.type.is_whole() && b.type.is_whole() &&
                         !on_plain_integers(op, a.type, b.type).may_overflow;
  if (known && ((a.constant && b.constant) || !could_run)) return *known;
  std::vector<value> operands{std::move(a), std::move(b)};
  std::vector<std::string> steps;
  keep_order(operands, steps);
  value made = for_each_type(operands, at, [&](const std::vector<value>& each) {
    const bool are_numbers = each[0].type.is_numeric() && each[1].type.is_numeric();
    return are_numbers && op != "MatMult" ? on_numbers(op, each[0], each[1], at, wanted)
                                          : on_others(op, each[0], each[1], at);
  });
  made.has_effects |= operands[0].has_effects || operands[1].has_effects;
  if (known) made = cast(made, known->type);
  made.is_fixed = known.has_value();
  made.slot.reset();
  return after(steps, std::move(made));
}

value function::in_type(const value& a, std::string_view symbol, const value& b, const type& result) {
  const bool is_promoted = result.is_whole() && result.number < dtype::int32;
  const type wide = is_promoted ? firm(dtype::int32) : result;
  const auto lowered = [&](const value& each) {
    const bool is_spelled_anew = each.constant && wide.is_real() && !each.type.is_whole();
    const bool is_real_factor = wide.is_complex() && !each.type.is_complex();
    if (is_real_factor) return cast(each, firm(wide.number == dtype::complex64 ? dtype::float32 : dtype::float64));
    const bool is_at_hand = each.also_as && each.also_as->first == wide.number;
    return in_c(each) > wide.number || is_spelled_anew || is_at_hand ? cast(each, wide) : each;
  };
  value left = lowered(a);
  value right = lowered(b);
  if (in_c(left) != wide.number && in_c(right) != wide.number) {
    value& changed =
        (right.constant && !left.constant) || (wide.is_complex() && right.type.is_complex()) ? right : left;
    changed = cast(changed, wide);
  }
  return {infix(left, symbol, right), wide};
}

value function::with_helper(std::string_view helper, const std::vector<value>& operands, const type& result) {
  const dtype number = result.is_whole() && result.number != dtype::uint64 ? dtype::int64 : result.number;
  std::vector<fragment> arguments;
  arguments.reserve(operands.size());
  for (const value& each : operands) arguments.push_back(each.type.is_real() ? cast(each, firm(number)) : each);
  return cast({call_of(all_.helper(helper, number), arguments), firm(number)}, result);
}

value function::on_numbers(std::string_view op, const value& a, const value& b, const syntax& at, wish wanted) {
  const bool are_plain = a.type.is_plain_whole() && b.type.is_plain_whole();
  const bool gives_real = (op == "Div" && !wanted.integer) || (op == "Pow" && are_plain && range_of(b.type).high < 0);
  if (a.type.is == kind::large || b.type.is == kind::large) {
    if (are_plain && !gives_real) return on_integers(op == "Div" ? "FloorDiv" : op, a, b, at, wanted);
    const auto usable = [&](const value& each, const value& other) {
      if (each.type.is != kind::large) return each;
      return other.type.is_whole() && !gives_real ? as_long(each, at) : as_real(each, at);
    };
    return on_numbers(op, usable(a, b), usable(b, a), at, wanted);
  }
  type common = promote(a.type, b.type);
  const bool mixes_signs =
      common.number == dtype::uint64 && (is_signed_integer(a.type.number) || is_signed_integer(b.type.number));
  if (mixes_signs && !a.type.is_plain && !b.type.is_plain) common = firm(dtype::float64);
  const bool is_bitwise = op.starts_with("Bit") || op.ends_with("Shift");
  if (is_bitwise && !common.is_whole())
    refuse(at, "`{}` takes integers, and this has {}; use int()", symbol_of(op), describe(common));
  if (a.type.is_bool() && b.type.is_bool()) {
    const type both = truth_of(a.type, b.type);
    if (op.starts_with("Bit")) return {infix(a, symbol_of(op), b), both};
    if (!both.is_plain && (op == "Add" || op == "Mult")) return {infix(a, op == "Add" ? "|" : "&", b), both};
  }
  const bool stays_in_int = wanted.may_wrap && common.is_whole() && in_c(a) == dtype::int32 && in_c(b) == dtype::int32;
  if (stays_in_int) common.number = dtype::int32;
  common.is_ratio = wraps_alike(op) && common.is_real() && (a.type.is_ratio || a.type.is_whole()) &&
                    (b.type.is_ratio || b.type.is_whole());
  // NumPy's integers wrap, and a wrapped plain one has the same low bits.
  const bool must_fit =
      op != "Div" && op != "Pow" && (size_of(common.number) < 8 || own_.tree.demand_of(at).is_exact());
  value made = are_plain && !stays_in_int && !gives_real && op != "Div" ? on_integers(op, a, b, at, wanted)
               : must_fit && common.is_whole()
                   ? in_common_type(op, fitting(a, common, at), fitting(b, common, at), common, at, wanted)
                   : in_common_type(op, a, b, common, at, wanted);
  if (const std::optional<double> known = made.type.is_plain ? known_result(op, a.type, b.type) : std::nullopt)
    made.type.constant = *known;
  // Nothing is rounded then, and only a product of integers could tell, by the sign of a zero.
  const std::optional<dtype> form = shared_form(a, b);
  const bool has_signed_zero =
      op == "Mult" && made.type.is_whole() && std::min(range_of(a.type).low, range_of(b.type).low) < 0;
  if (form && made.type.is_plain && fits_exactly(made.type, *form) && !has_signed_zero &&
      (wraps_alike(op) || made.type.known_real() != nullptr)) {
    made.also_as = {*form, in_type(a, symbol_of(op), b, firm(*form))};
  }
  return made;
}

/// Integers wrap here.
value function::in_common_type(std::string_view op, const value& a, const value& b, const type& common,
                               const syntax& at, wish wanted) {
  if (op == "Pow") return power(a, b, common, at);
  if (op == "Div" || op == "FloorDiv" || op == "Mod") return divide(op, a, b, common, at, wanted);
  if (!op.ends_with("Shift")) return {cast(in_type(a, symbol_of(op), b, common), common), common};
  const std::int64_t* count = b.known_integer();
  if (op == "RShift" && count != nullptr && *count >= 0 && *count < 32)
    return cast({infix(a, ">>", b), firm(in_c(a))}, common);
  return with_helper(op == "LShift" ? "py_shift_left" : "py_shift_right",
                     {a, within(b, counts, at, "ValueError", "a shift count is negative; shift the other way")},
                     common);
}

value function::divide(std::string_view op, const value& a, value b, const type& common, const syntax& at,
                       wish wanted) {
  if (!common.is_whole()) {
    if (op == "Div") return in_type(a, "/", b, common);
    if (common.is_complex()) refuse(at, "a complex number has no floor; use `/`");
    return with_helper(op == "Mod" ? "py_remainder" : "py_floor_ratio", {a, b}, common);
  }
  const std::optional<std::int64_t> known =
      b.known_integer() != nullptr ? std::optional(*b.known_integer()) : std::nullopt;
  const bool are_exact = fits_exactly(a.type, dtype::float64) && fits_exactly(b.type, dtype::float64);
  // A kernel goes on after a failure, with values that may be outside their ranges.
  if (all_.is_checked && (range_of(b.type).holds(0) || (all_.target == target::opencl && !b.constant))) {
    const bool is_unsigned = b.type.number == dtype::uint64;
    b = {call_of("FERRY_NONZERO", {add_check(at, "ZeroDivisionError", "an integer is divided by zero"), b}),
         plain(dtype::int64)};
    if (is_unsigned) b = cast(b, plain(dtype::uint64));
  }
  if (op == "Div" && !wanted.integer) {
    type ratio = common.is_plain ? plain(dtype::float64) : firm(dtype::float64);
    ratio.is_ratio = true;
    if (all_.is_checked && common.is_plain && !are_exact) {
      std::vector<std::string> steps;
      const value x = kept(a, steps);
      const value y = kept(b, steps);
      return checked(steps,
                     {call_of(all_.helper("py_ratio", dtype::int64), {x, high_word(x), y, high_word(y)}), ratio});
    }
    return in_type(a, "/", b, ratio);
  }
  if (const auto divisor = static_cast<std::uint64_t>(known.value_or(0));
      op != "Div" && known > 0 && std::has_single_bit(divisor)) {
    const bool is_rest = op == "Mod";
    return cast(in_type(a, is_rest ? "&" : ">>",
                        integer(is_rest ? static_cast<std::int64_t>(divisor - 1) : std::countr_zero(divisor)),
                        promote(plain(a.type.number), b.type)),
                common);
  }
  const bool cannot_trap = known.value_or(-1) != -1 || !all_.is_checked;
  if (common.number == dtype::uint64 || (op == "Div" && cannot_trap))
    return cast(in_type(a, symbol_of(op), b, common), common);
  return with_helper(op == "Div" ? "py_quotient" : op == "Mod" ? "py_mod" : "py_floor_divide", {a, b}, common);
}

value function::power(const value& a, const value& b, const type& common, const syntax& at) {
  const std::int64_t* known = b.known_integer();
  const bool squares = known != nullptr && *known == 2;
  if (squares && (a.is_simple || common.is_complex())) {
    std::vector<std::string> steps;
    const value held = kept(a, steps);
    return after(steps, cast(in_type(held, "*", held, common), common));
  }
  // NumPy's and Numba's whole powers multiply too, and pow takes twenty times as long.
  const std::vector<double> exponents = b.is_fixed ? values_of(b.type) : std::vector<double>();
  if (is_loop() && !common.is_whole() && exponents.size() == 1 && exponents[0] != 0 && std::abs(exponents[0]) <= 64 &&
      std::trunc(exponents[0]) == exponents[0]) {
    return whole_power(a, static_cast<std::int64_t>(exponents[0]), bare(common));
  }
  if (common.is_complex()) return with_helper("py_complex_pow", {cast(a, common), cast(b, common)}, common);
  if (squares) return with_helper("py_square", {a}, common);
  if (!common.is_whole() || range_of(b.type).high < 0) {
    const type real = common.is_real() ? common : plain(dtype::float64);
    return {call_of(all_.math("pow", real.number), {cast(a, real), cast(b, real)}), real};
  }
  return with_helper(
      "py_power", {a, within(b, counts, at, "ValueError", "an integer has a negative exponent; make the base a float")},
      common);
}

value function::whole_power(const value& base, std::int64_t exponent, const type& common) {
  std::vector<std::string> steps;
  const value x = kept(cast(base, common), steps);
  value result = x;
  const auto count = static_cast<std::uint64_t>(std::abs(exponent));
  for (std::uint64_t bit = std::bit_floor(count) / 2; bit != 0; bit /= 2) {
    result = kept(result, steps);
    result = in_type(result, "*", result, common);
    if ((count & bit) != 0) result = in_type(result, "*", x, common);
  }
  value made = checked(steps, exponent < 0 ? in_type(integer(1), "/", result, common) : result);
  made.has_effects = base.has_effects;
  return made;
}

value function::on_others(std::string_view op, const value& a, const value& b, const syntax& at) {
  const bool moves_pointer =
      a.type.is == kind::pointer && (op == "Add" || op == "Sub") && (b.type.is_whole() || b.type.is == kind::foreign);
  if (moves_pointer) {
    value moved(infix(a, symbol_of(op), b), a.type);
    moved.owner = a.owner;
    return moved;
  }
  const auto is_operand = [](const value& each) { return each.type.is_opaque() || each.type.is_number(); };
  if (!is_operand(a) || !is_operand(b) || op == "MatMult") {
    refuse(at, "{} cannot do this with {} and {}; work on single elements", target_name(), describe(a.type),
           describe(b.type));
  }
  if (op == "Pow" || op == "FloorDiv")
    refuse(at, "an operand's type is not known here; declare it first, as in `x = new_int(...)`");
  const type result = a.type.is == kind::named   ? a.type
                      : b.type.is == kind::named ? b.type
                      : a.type.is_real()         ? bare(a.type)
                      : b.type.is_real()         ? bare(b.type)
                                                 : foreign();
  // OpenCL refuses a scalar that is wider than the vector's lanes.
  const std::string_view lane = lane_type_of(result.spelling);
  const auto narrowed = [&](const value& each) {
    return each.type.is_number() && !lane.empty() ? cast(each, type_from_string(source_, at, lane, all_.target)) : each;
  };
  return {infix(narrowed(a), symbol_of(op), narrowed(b)), result};
}

value function::unary_node(const syntax& node, wish wanted) {
  const std::string& op = node["op"].kind;
  return op == "Not" ? condition(node) : unary(op, expression(node["operand"], wanted), node, wanted);
}

value function::unary(std::string_view op, value given, const syntax& at, wish wanted) {
  if (given.type.is == kind::mixed)
    return for_each_type({given}, at, [&](const auto& each) { return unary(op, each[0], at, wanted); });
  const bool inverts = op == "Invert";
  if (!given.type.is_opaque() && (!given.type.is_numeric() || (inverts && !holds_integers(given.type)))) {
    refuse(at, "this operator does not take {}; give it {}", describe(given.type), inverts ? "an integer" : "a number");
  }
  if (inverts && given.type.is_bool() && !given.type.is_plain) return {prefix("!", given), given.type};
  const double* real = given.type.known_real();
  if (op == "USub" && real != nullptr && given.constant) return real_constant(-*real, given.type);
  type result = given.type.is_whole() && !(wanted.may_wrap && in_c(given) == dtype::int32)
                    ? promote(given.type, given.type)
                    : bare(given.type);
  if (op == "USub" && real != nullptr) result.constant = -*real;
  if (op == "UAdd") return given.type.is_whole() ? cast(given, result) : given;
  if (given.type.is_plain_whole() && (given.is_fixed || size_of(result.number) == 8)) {
    const integer_outcome exact = on_plain_integers("Sub", integer(inverts ? -1 : 0).type, given.type);
    const bool needs_care = exact.may_overflow && (all_.is_checked || !own_.tree.demand_of(at).is_exact());
    if (given.is_fixed || needs_care || range_of(given.type).high > counts.high || given.type.is == kind::large)
      return binary("Sub", integer(inverts ? -1 : 0), given, at, wanted);
    result = exact.may_overflow ? bare(exact.result) : exact.result;
  }
  if (given.type.is_whole()) given = cast(given, bare(result));
  value made(prefix(inverts ? "~" : "-", given), result.is_whole() ? firm(in_c(given)) : result);
  made.has_effects = given.has_effects;
  return result.is_whole() ? cast(made, result) : made;
}

}  // namespace ferry::transpile::c
