#include <bit>
#include <limits>

#include "transpile/c/function.hpp"
#include "transpile/names.hpp"

namespace ferry::transpile::c {
namespace {

constexpr std::int64_t largest = std::numeric_limits<std::int64_t>::max();

bool wraps_alike(std::string_view op) { return op == "Add" || op == "Sub" || op == "Mult"; }

/// For the lengths of lists, and so that C does not compute literals in an int.
std::optional<std::int64_t> folded(std::string_view op, const value& a, const value& b) {
  const std::int64_t* left = a.known_integer();
  const std::int64_t* right = b.known_integer();
  if (left == nullptr || right == nullptr || !a.type.is_plain || !b.type.is_plain || !wraps_alike(op))
    return std::nullopt;
  std::int64_t result = 0;
  const bool overflows = op == "Add"   ? __builtin_add_overflow(*left, *right, &result)
                         : op == "Sub" ? __builtin_sub_overflow(*left, *right, &result)
                                       : __builtin_mul_overflow(*left, *right, &result);
  return overflows ? std::nullopt : std::optional(result);
}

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
  return binary(op, left, expression(node["right"], {inner.integer && op != "Pow", inner.may_wrap}), node,
                {wanted.integer, inner.may_wrap});
}

value function::binary(std::string_view op, value a, value b, const syntax& at, wish wanted) {
  if (const auto known = folded(op, a, b)) return integer(*known);
  std::vector<value> operands{std::move(a), std::move(b)};
  std::vector<std::string> steps;
  keep_order(operands, steps);
  const bool are_numbers = operands[0].type.is_number() && operands[1].type.is_number();
  value made = are_numbers && op != "MatMult" ? on_numbers(op, operands[0], operands[1], at, wanted)
                                              : on_others(op, operands[0], operands[1], at);
  made.has_effects |= operands[0].has_effects || operands[1].has_effects;
  return after(steps, std::move(made));
}

value function::in_type(const value& a, std::string_view symbol, const value& b, const type& result) {
  const bool is_promoted = result.is_whole() && result.number < dtype::int32;
  const type wide = is_promoted ? firm(dtype::int32) : result;
  const auto lowered = [&](const value& each) {
    const bool is_spelled_anew = each.constant && wide.is_real() && !each.type.is_whole();
    const bool is_real_factor = wide.is_complex() && !each.type.is_complex();
    if (is_real_factor) return cast(each, firm(wide.number == dtype::complex64 ? dtype::float32 : dtype::float64));
    return in_c(each) > wide.number || is_spelled_anew ? cast(each, wide) : each;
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
  type common = promote(a.type, b.type);
  const bool mixes_signs =
      common.number == dtype::uint64 && (is_signed_integer(a.type.number) || is_signed_integer(b.type.number));
  if (mixes_signs && !a.type.is_plain && !b.type.is_plain) common = firm(dtype::float64);
  const bool is_bitwise = op.starts_with("Bit") || op.ends_with("Shift");
  if (is_bitwise && !common.is_whole())
    refuse(at, "`{}` takes integers, and this has {}; use int()", symbol_of(op), describe(common));
  if (op == "Pow") return power(a, b, common, at);
  if (op == "Div" || op == "FloorDiv" || op == "Mod") return divide(op, a, b, common, at, wanted);
  if (op.ends_with("Shift")) {
    const std::int64_t* count = b.known_integer();
    if (op == "RShift" && count != nullptr && *count >= 0 && *count < 32)
      return cast({infix(a, ">>", b), firm(in_c(a))}, common);
    return with_helper(op == "LShift" ? "py_shift_left" : "py_shift_right",
                       {a, within(b, 0, largest, at, "ValueError", "a shift count is negative; shift the other way")},
                       common);
  }
  if (a.type.is_bool() && b.type.is_bool()) {
    const type both = truth_of(a.type, b.type);
    if (is_bitwise) return {infix(a, symbol_of(op), b), both};
    if (!both.is_plain && op != "Sub") return {infix(a, op == "Add" ? "|" : "&", b), both};
  }
  if (wanted.may_wrap && common.is_whole() && in_c(a) == dtype::int32 && in_c(b) == dtype::int32)
    common.number = dtype::int32;
  common.is_ratio =
      common.is_real() && (a.type.is_ratio || a.type.is_whole()) && (b.type.is_ratio || b.type.is_whole());
  return cast(in_type(fitting(a, common, at), symbol_of(op), fitting(b, common, at), common), common);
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
  if (all_.is_checked && known.value_or(0) == 0) {
    b = {call_of("FERRY_NONZERO", {add_check(at, "ZeroDivisionError", "an integer is divided by zero"), b}),
         plain(dtype::int64)};
    if (common.number == dtype::uint64) b = cast(b, common);
  }
  if (op == "Div" && !wanted.integer) {
    type ratio = common.is_plain ? plain(dtype::float64) : firm(dtype::float64);
    ratio.is_ratio = true;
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
  if (common.is_complex()) refuse(at, "a complex number can only be squared here; multiply it out");
  if (squares) return with_helper("py_square", {a}, common);
  if (!common.is_whole() || (known != nullptr && *known < 0)) {
    const type real = common.is_real() ? common : plain(dtype::float64);
    return {call_of(all_.math("pow", real.number), {cast(a, real), cast(b, real)}), real};
  }
  return with_helper(
      "py_power",
      {a, within(b, 0, largest, at, "ValueError", "an integer has a negative exponent; make the base a float")},
      common);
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
  const type& result = a.type.is == kind::named   ? a.type
                       : b.type.is == kind::named ? b.type
                       : a.type.is_real()         ? a.type
                       : b.type.is_real()         ? b.type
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
  const bool inverts = op == "Invert";
  if (!given.type.is_opaque() && (!given.type.is_number() || (inverts && !given.type.is_whole()))) {
    refuse(at, "this operator does not take {}; give it {}", describe(given.type), inverts ? "an integer" : "a number");
  }
  if (inverts && given.type.is_bool() && !given.type.is_plain) return {prefix("!", given), given.type};
  if (op == "USub" && given.constant && given.type.is_plain) {
    if (given.known_integer() != nullptr) return binary("Sub", integer(0), given, at);
    if (const auto* real = std::get_if<double>(&*given.constant)) return real_constant(-*real, given.type);
    if (const auto* large = std::get_if<std::uint64_t>(&*given.constant);
        large != nullptr && *large == std::uint64_t{1} << 63)
      return integer(-largest - 1);
  }
  type result = given.type.is_whole() && !(wanted.may_wrap && in_c(given) == dtype::int32)
                    ? promote(given.type, given.type)
                    : given.type;
  if (given.type.is_whole()) given = cast(given, result);
  if (op == "UAdd") return given;
  value made(prefix(inverts ? "~" : "-", given), result.is_whole() ? firm(in_c(given)) : result);
  made.has_effects = given.has_effects;
  return result.is_whole() ? cast(made, result) : made;
}

}  // namespace ferry::transpile::c
