// The operations on bools, integers and reals.
#include <limits>
#include <numbers>

#include "array/symbol.hpp"

namespace ferry::nd::symbolic {
namespace {

constexpr double infinity = std::numeric_limits<double>::infinity();

symbol truth(bool value) { return literal(value ? 1 : 0, dtype::boolean); }

symbol integer_power(symbol base, symbol exponent) {
  const symbol result = mutable_copy(literal(1, base.type()));
  const symbol factor = mutable_copy(base);
  const symbol bits = mutable_copy(as(dtype::uint64, choose(exponent < 0, exponent & 1, exponent)));
  repeat_while([&] { return bits != 0; },
               [&] {
                 set(result, choose((bits & 1) != 0, result * factor, result));
                 set(factor, factor * factor);
                 set(bits, bits >> 1);
               });
  return choose(exponent < 0 && base != 1 && base != -1, 0, result);
}

symbol truncated_remainder(symbol a, symbol b) { return is_real(a.type()) ? call("fmod", a, b) : a % b; }

/// Whether truncating went the wrong way for a floor.
symbol is_past_floor(symbol rest, symbol divisor) { return rest != 0 && (rest < 0) != (divisor < 0); }

symbol floored_remainder(symbol a, symbol b) {
  const symbol rest = truncated_remainder(a, b);
  const symbol moved = choose(is_past_floor(rest, b), rest + b, rest);
  return is_real(a.type()) ? choose(rest == 0, call("copysign", rest, b), moved) : moved;
}

symbol floored_quotient(symbol a, symbol b) {
  const symbol rest = truncated_remainder(a, b);
  const symbol step = as(a.type(), is_past_floor(rest, b));
  if (!is_real(a.type())) return a / b - step;
  // floor(a / b) would be one too high where the quotient rounds up to a whole number.
  const symbol whole = call("rint", (a - rest) / b) - step;
  return choose(b == 0, a / b, choose(whole == 0, call("copysign", whole, a / b), whole));
}

symbol log_of_sum(symbol a, symbol b) {
  const symbol gap = call("log1p", call("exp", -call("fabs", a - b)));
  return choose(a == b, a + std::numbers::ln2, choose(a > b, a, b) + gap);
}

}  // namespace

symbol compute(operation op, symbol x) {
  const bool is_whole = !is_real(x.type());
  switch (op) {
    case operation::negative: return -x;
    case operation::abs: return is_whole ? choose(x < 0, -x, x) : call("fabs", x);
    case operation::sign: return choose(x > 0, 1, choose(x < 0, -1, choose(x == 0, 0, x)));
    case operation::square: return x * x;
    case operation::conj:
    case operation::real: return x;
    case operation::imag: return literal(0, x.type());
    case operation::angle: return call("atan2", literal(0, x.type()), x);
    case operation::isnan: return is_nan(x);
    case operation::isinf: return is_whole ? truth(false) : call("fabs", x) == infinity;
    case operation::isfinite: return is_whole ? truth(true) : call("fabs", x) < infinity;
    case operation::signbit: return (is_whole ? x : call("copysign", literal(1, x.type()), x)) < 0;
    case operation::logical_not: return !x;
    case operation::bit_not: return x.type() == dtype::boolean ? !x : call("~", x);
    default: return is_whole ? x : call(name_of(op), x);  // of these, only those that round take an integer
  }
}

symbol compute(operation op, symbol a, symbol b) {
  switch (op) {
    case operation::add: return a + b;
    case operation::subtract: return a - b;
    case operation::multiply: return a * b;
    case operation::divide:
    case operation::quotient: return a / b;
    case operation::fmod: return truncated_remainder(a, b);
    case operation::floor_divide: return floored_quotient(a, b);
    case operation::mod: return floored_remainder(a, b);
    case operation::pow: return is_real(a.type()) ? call("pow", a, b) : integer_power(a, b);
    case operation::minimum: return choose(b < a || is_nan(b), b, a);
    case operation::maximum: return choose(b > a || is_nan(b), b, a);
    case operation::fmin: return choose(b < a || is_nan(a), b, a);
    case operation::fmax: return choose(b > a || is_nan(a), b, a);
    case operation::logaddexp: return log_of_sum(a, b);
    case operation::equal: return a == b;
    case operation::not_equal:
    case operation::logical_xor: return a != b;
    case operation::less: return a < b;
    case operation::less_equal: return a <= b;
    case operation::greater: return a > b;
    case operation::greater_equal: return a >= b;
    case operation::logical_and: return a && b;
    case operation::logical_or: return a || b;
    case operation::bit_and: return a & b;
    case operation::bit_or: return a | b;
    case operation::bit_xor: return a ^ b;
    case operation::shift_left: return a << b;
    case operation::shift_right: return a >> b;
    default: return call(name_of(op), a, b);
  }
}

}  // namespace ferry::nd::symbolic
