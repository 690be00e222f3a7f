#include "transpile/c/integers.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>

#include "transpile/c/arithmetic.hpp"
#include "transpile/c/conversions.hpp"
#include "transpile/c/expressions.hpp"
#include "transpile/c/logic.hpp"
#include "transpile/c/sequencing.hpp"
#include "transpile/names.hpp"

namespace ferry::transpile::c {
namespace {

constexpr const char* overflow_message =
    "an integer does not fit 64 bits; compute with floats, or mask it at once, as in `(h * 31) & 0xffffffff`";

std::optional<literal> only_value(const type& given) {
  if (given.is == kind::large) return given.constant;
  const interval range = range_of(given);
  return range.is_single() ? std::optional(as_literal(range.low)) : std::nullopt;
}

bool is_unsigned(const value& given) { return given.type.number == dtype::uint64; }

struct overflow_test {
  expr fails;
  expr doubt;  ///< true at least where it fails
};

/// The operands are simple. `doubt` is what a probe can decide from ranges, so it has no branches and no bit tricks.
overflow_test test_of(function& in, std::string_view op, const value& a, const value& b, const value& wrapped) {
  const bool are_longs = std::ranges::none_of(std::array{&a, &b, &wrapped}, [](const value* each) {
    return each->type.is == kind::large || is_unsigned(*each);
  });
  const interval left = range_of(a.type);
  const interval right = range_of(b.type);
  const auto bits = [](int count) { return interval{1 - (wide{1} << count), (wide{1} << count) - 1}; };
  const auto exceed = [&](int a_bits, int b_bits) {
    return infix(is_outside(in, a, bits(a_bits)), "|", is_outside(in, b, bits(b_bits)));
  };
  if (op == "FloorDiv") {
    const expr is_lowest = is_outside(in, a, bits(63));
    return {infix(is_lowest, "&", infix(b, "==", int_literal(-1))), is_lowest};
  }
  if (op == "LShift") {
    const int width = bit_width(left.magnitude());
    const int count = static_cast<int>(std::min<wide>(right.high, 31));
    const value back = with_helper(in, "py_shift_right", {wrapped, b}, bare(wrapped.type));
    return {infix(back, "!=", cast(in, a, bare(wrapped.type))),
            width < 32 ? is_outside(in, b, {0, 63 - width})
                       : infix(is_outside(in, a, bits(63 - count)), "|", is_outside(in, b, {0, count}))};
  }
  if (op == "Pow") {
    expr doubt = int_literal(1);
    if (right.high < 63) doubt = is_outside(in, a, bits(63 / static_cast<int>(right.high)));
    if (const int width = bit_width(left.magnitude()); width < 8) doubt = is_outside(in, b, {0, 63 / width});
    const value is_negative = compare(in, "Lt", a, integer(0), in.source.tree);
    return {call_helper("py_power_overflows", dtype::int64, {a, is_negative, b, integer(is_unsigned(wrapped))}), doubt};
  }
  if (are_longs) {
    const bool tests_left = left.magnitude() >= right.magnitude();
    const interval& other = tests_left ? right : left;
    const expr is_unsafe = is_outside(in, tests_left ? a : b, safe_operands(op, other, tests_left));
    if (other.is_single()) return {is_unsafe, is_unsafe};
    const expr fails = call_of(op == "Add"   ? intrinsic::add_overflows
                               : op == "Sub" ? intrinsic::sub_overflows
                                             : intrinsic::mul_overflows,
                               {cast(in, a, plain(dtype::int64)), cast(in, b, plain(dtype::int64))});
    if (op != "Mult") return {fails, other.magnitude() <= out_of_reach ? is_unsafe : exceed(62, 62)};
    if (other.magnitude() < wide{1} << 16) return {fails, is_unsafe};
    return {fails, infix(infix(exceed(31, 32), "&", exceed(47, 16)), "&", exceed(16, 47))};
  }
  const expr x = cast(in, low_bits(in, a), plain(dtype::uint64));
  const expr y = cast(in, low_bits(in, b), plain(dtype::uint64));
  if (op == "Mult") {
    return {call_helper("py_product_overflows", dtype::int64,
                        {x, high_word(a), y, high_word(b), integer(is_unsigned(wrapped))}),
            int_literal(1)};
  }
  expr high = infix(high_word(a), symbol_of(op), high_word(b));
  if (op == "Add") high = infix(high, "+", infix(infix(x, "+", y), "<", x));
  if (op == "Sub") high = infix(high, "-", infix(x, "<", y));
  return {infix(high, "!=", is_unsigned(wrapped) ? int_literal(0) : infix(wrapped, ">>", int_literal(63))),
          int_literal(1)};
}

/// True where a mask that only the run knows turns out to keep the high bits.
expr masks_fail(function& in, const demand& wanted) {
  expr any = int_literal(0);
  for (const demand::mask& each : wanted.masks) {
    const expr mask = each.is_slot ? slot_field(each.which, "value") : in.parameters[each.which];
    any = infix(any, "|", infix(mask, each.is_modulus ? "<=" : "<", int_literal(0)));
    if (each.is_modulus)
      any = infix(any, "|",
                  infix(infix(mask, "&", infix(mask, "-", literal_of(std::uint64_t{1}))), "!=", int_literal(0)));
  }
  return any;
}

expr require(function& in, const syntax& at, const overflow_test& test) {
  if (!in.substitutes.empty()) {
    const expr flag = in.add_local({firm(dtype::int32), "overflows", int_literal(0)});
    return assigning(in.overflow_flags.emplace_back(flag), test.fails);
  }
  return call_of(intrinsic::require, {in.add_check(at, "OverflowError", overflow_message), test.doubt, test.fails});
}

value with_large_operand(function& in, std::string_view op, const value& a, const value& b, const syntax& at) {
  const large_integer* divisor = b.type.large();
  std::vector<expr> steps;
  const value x = kept(in, a, steps);
  kept(in, b, steps);
  if (divisor == nullptr || divisor->high < 0 || a.type.is == kind::large || (op != "Mod" && op != "FloorDiv"))
    return after(steps, overflowed(in, at));
  if (op == "FloorDiv") return after(steps, value(high_word(x), plain_integer({-1, 0})));
  const bool keeps_64_bits = divisor->high == 1 && divisor->low == 0;
  const value rest = keeps_64_bits ? x : within(in, x, limits_of(dtype::uint64), at, "OverflowError", overflow_message);
  return after(steps, cast(in, rest, plain(dtype::uint64)));
}

/// No C type has both operands. A negative `a` is `~m`, and `~m // b` is `~(m // b)`.
value divided_by_unsigned(function& in, std::string_view op, const value& a, const value& b, const syntax& at) {
  const type word = plain(dtype::uint64);
  const interval own = range_of(a.type);
  const wide most = std::max(own.high, ~own.low);
  std::vector<expr> steps;
  const value x = kept(in, a, steps);
  const value y = kept(in, b, steps);
  const expr sign = high_word(x);
  const value of_m = on_integers(in, op, value(infix(x, "^", sign), plain_integer({0, most})), y, at, {});
  const value flipped(infix(cast(in, of_m, word), "^", sign), word);
  value made = after(steps, op == "Mod" ? value(infix(flipped, "+", infix(y, "&", sign)), word)
                                        : cast(in, flipped, plain_integer({~most, most})));
  made.has_effects |= a.has_effects || b.has_effects;
  return made;
}

/// The result is an unsigned long, or else a negative long. All three values are simple.
value of_either_sign(function& in, std::string_view op, const value& a, const value& b, const value& wrapped,
                     std::vector<expr>& steps, const syntax& at) {
  const value negative = cast(in, wrapped, plain_integer({limits_of(dtype::int64).low, -1}));
  const value is_no_word = kept(in, value(test_of(in, op, a, b, wrapped).fails, plain(dtype::boolean)), steps);
  steps.push_back(require(in, at, {infix(is_no_word, "&", test_of(in, op, a, b, negative).fails), int_literal(1)}));
  const type both = join(negative.type, wrapped.type).value_or(wrapped.type);
  return {choice(is_no_word, convert(in, negative, both, at), convert(in, wrapped, both, at)), both};
}

std::optional<demand::mask> mask_named(function& in, const value& mask, const syntax& name, bool is_modulus) {
  if (mask.slot) return demand::mask{is_modulus, true, *mask.slot};
  const std::vector<const syntax*> parameters = parameters_of(in.source.tree);
  for (std::size_t k = 0; k < parameters.size(); ++k) {
    if (mask.type.is_whole() && (*parameters[k])["arg"].text() == name.id() && in.is_never_assigned(name.id()))
      return demand::mask{is_modulus, false, k};
  }
  return std::nullopt;
}

/// What is left of the other operand of `&` or `%`.
demand kept_by(function& in, std::string_view op, const value& mask, const syntax& node) {
  if (!holds_integers(mask.type)) return {};
  if (const std::optional<int> bits = bits_kept_by(op, mask.type)) return {std::min(*bits, demand::all)};
  const auto* base = std::get_if<std::int64_t>(&node["left"]["value"].value);
  if (op == "Mod" && base != nullptr && node["op"].is(*base == 1 ? "LShift" : *base == 2 ? "Pow" : "")) return {64};
  // `x & (m - 1)` is `x % m`, where that is harmless.
  const auto* one = std::get_if<std::int64_t>(&node["right"]["value"].value);
  const bool is_one_less =
      op == "BitAnd" && node["op"].is("Sub") && one != nullptr && *one == 1 && !path_of(node["left"]).empty();
  const std::optional<demand::mask> named = is_one_less
                                                ? mask_named(in, expression(in, node["left"]), node["left"], true)
                                                : mask_named(in, mask, node, op == "Mod");
  return named ? demand{64, {*named}} : demand();
}

}  // namespace

std::optional<value> folded(function& in, std::string_view op, const value& a, const value& b, const syntax& at) {
  const auto is_known = [](const value& each) {
    return each.is_fixed && each.type.is_plain_whole() && !each.type.is_bool();
  };
  if (!is_known(a) || !is_known(b)) return std::nullopt;
  const std::optional<literal> left = only_value(a.type);
  const std::optional<literal> right = only_value(b.type);
  const std::optional<literal> result = left && right ? in.source.compute(op, *left, *right) : std::nullopt;
  return result ? std::optional(constant(in, *result, at)) : std::nullopt;
}

value low_bits(function& in, const value& given) {
  const large_integer* large = given.type.large();
  if (large == nullptr) return given;
  return instead_of(given, constant(in, as_literal(large->low), in.source.tree));
}

expr is_outside(function& in, const value& given, const interval& range) {
  const interval own = range_of(given.type);
  const auto bound = [&](wide number) { return constant(in, as_literal(number), in.source.tree); };
  if (range.low > own.high || range.high < own.low) return int_literal(1);
  expr below = own.low < range.low ? infix(given, "<", bound(range.low)) : int_literal(0);
  if (own.high <= range.high) return below;
  const expr above = infix(given, ">", bound(range.high));
  return own.low < range.low ? infix(below, "|", above) : above;
}

/// The bits above the low 64, as a long.
expr high_word(const value& given) {
  if (const large_integer* large = given.type.large()) return integer(large->high);
  return range_of(given.type).low >= 0 ? int_literal(0)
                                       : prefix("-", cast_to(firm(dtype::int64), infix(given, "<", int_literal(0))));
}

value overflowed(function& in, const syntax& at) {
  if (!in.all.is_checked) in.refuse(at, "{}", overflow_message);
  return checked({require(in, at, {int_literal(1), int_literal(1)})},
                 value(literal_of(std::int64_t{0}, firm(dtype::int64)), plain_integer({0, 0})));
}

value as_long(function& in, const value& given, const syntax& at) {
  if (given.type.is == kind::large) return instead_of(given, overflowed(in, at));
  const interval own = range_of(given.type);
  const interval all = limits_of(dtype::int64);
  if (all.holds(own)) return given;
  return cast(in, within(in, given, {0, all.high}, at, "OverflowError", overflow_message),
              plain_integer({0, all.high}));
}

value truncated(function& in, const value& real, const syntax& at) {
  const type result = truncated_type();
  if (const double* known = real.type.known_real(); known != nullptr && real.constant && std::abs(*known) < 0x1p63)
    return integer(static_cast<std::int64_t>(*known));
  if (!in.all.is_checked) return cast(in, real, result);
  std::vector<expr> steps;
  const value x = kept(in, real, steps);
  const expr fits = infix(call_math("fabs", x.type.number, {x}), "<", real_constant(0x1p63, bare(x.type)));
  const expr is_nan = call_of(
      intrinsic::require,
      {in.add_check(at, "ValueError", "NaN is no integer; test for it first"), int_literal(1), infix(x, "!=", x)});
  const expr is_large =
      call_of(intrinsic::require,
              {in.add_check(at, "OverflowError",
                            "a float does not fit an integer of 64 bits; keep it a float, as np.floor does"),
               int_literal(1), int_literal(1)});
  steps.push_back(choice(fits, cast_to({}, int_literal(0)), in_order({is_nan}, is_large)));
  // A kernel and a probe go on after a failure, and C leaves the conversion undefined then.
  value made = checked(steps, cast(in, value(choice(fits, x, int_literal(0)), bare(x.type)), result));
  made.has_effects = real.has_effects;
  return made;
}

value on_integers(function& in, std::string_view op, value a, value b, const syntax& at, context wanted) {
  const demand needed = wanted.may_wrap || in.assumes_fit ? demand{64} : in.own.tree.demand_of(at);
  const bool is_left_large = a.type.is == kind::large;
  if (is_left_large || b.type.is == kind::large) {
    const bool has_high_words = is_among(op, "Add Sub BitAnd BitOr BitXor") && a.type.is != b.type.is;
    const bool has_low_bits =
        is_among(op, "Add Sub Mult BitAnd BitOr BitXor") || (is_among(op, "LShift Pow") && b.type.is != kind::large);
    if (has_low_bits && !needed.is_exact() && !has_high_words) {
      std::vector<expr> steps;
      if (in.all.is_checked && !needed.lets_wrap())
        steps.push_back(require(in, at, {masks_fail(in, needed), masks_fail(in, needed)}));
      value made = on_integers(in, op, low_bits(in, a), low_bits(in, b), at, {.may_wrap = true});
      made.type = bare(made.type);
      return checked(steps, made);
    }
    if (!has_high_words) return with_large_operand(in, op, a, b, at);
  }
  if (is_among(op, "FloorDiv Mod") && (is_unsigned(a) || is_unsigned(b))) {
    if (range_of(a.type).low < 0) return divided_by_unsigned(in, op, a, b, at);
    for (value* each : {&a, &b})
      *each = within(in, *each, limits_of(dtype::uint64), at, "OverflowError", overflow_message);
  }
  auto [result, may_overflow, loses_negatives] = on_plain_integers(op, a.type, b.type);
  const bool is_tested = may_overflow && in.all.is_checked && !needed.lets_wrap();
  if (may_overflow && !needed.is_exact()) result = bare(result);
  std::vector<expr> steps;
  const bool has_effects = a.has_effects || b.has_effects;
  if (is_tested) {
    a = kept(in, a, steps);
    b = kept(in, b, steps);
  }
  // Only a loop is compiled so that signed integers wrap, and stand-alone source should read well.
  const bool must_wrap =
      may_overflow && !in.is_loop() && (in.all.is_checked ? in.all.target == target::opencl : !needed.is_exact());
  const bool keeps_sign = is_among(op, "FloorDiv Mod RShift");
  const bool is_in_unsigned = keeps_sign ? is_unsigned(a) || (op != "RShift" && is_unsigned(b))
                                         : must_wrap || result.number == dtype::uint64 ||
                                               is_unsigned(low_bits(in, a)) || is_unsigned(low_bits(in, b));
  value made = cast(in,
                    in_common_type(in, op, low_bits(in, a), low_bits(in, b),
                                   plain(is_in_unsigned ? dtype::uint64 : dtype::int64), at, {}),
                    result);
  if (!is_tested) return made;
  made = kept(in, made, steps);
  // Outside a loop a result often goes to C, which sees one type.
  if (loses_negatives && in.is_loop() && needed.is_exact() && is_among(op, "Add Sub Mult BitAnd BitOr BitXor")) {
    made = of_either_sign(in, op, a, b, made, steps, at);
  } else {
    overflow_test test = test_of(in, op, a, b, value(made, bare(result)));
    if (!needed.is_exact())
      test = {infix(masks_fail(in, needed), "&", test.fails), infix(masks_fail(in, needed), "&", test.doubt)};
    steps.push_back(require(in, at, test));
  }
  made = checked(steps, made);
  made.has_effects = has_effects;
  return made;
}

void note_mask(function& in, std::string_view op, const value& a, const syntax& left, const value& b,
               const syntax& right) {
  if (op != "BitAnd" && op != "Mod") return;
  demand of_left = holds_integers(a.type) ? kept_by(in, op, b, right) : demand();
  demand of_right = op == "BitAnd" && holds_integers(b.type) ? kept_by(in, op, a, left) : demand();
  // One side must be exact, to mask the other. That is the one which changes less, or else the narrower.
  const auto rank = [&](const value& mask, const syntax& node, const demand& kept) {
    bool varies = false;
    walk(node,
         [&](const syntax& each) { return !(varies |= in.is_local(each.id()) && !in.is_never_assigned(each.id())); });
    return std::tuple(kept.is_exact(), varies && !mask.is_fixed && !mask.slot, kept.bits);
  };
  const bool masks_right = rank(a, left, of_right) < rank(b, right, of_left);
  in.own.tree.cut(left, masks_right ? demand() : of_left);
  in.own.tree.cut(right, masks_right ? of_right : demand());
}

}  // namespace ferry::transpile::c
