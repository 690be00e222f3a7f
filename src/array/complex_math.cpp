// The operations on complex numbers. Branch cuts follow C's, by the formulas of Kahan's "Branch Cuts for Complex
// Elementary Functions".
#include <limits>
#include <numbers>

#include "array/symbol.hpp"

namespace ferry::nd::symbolic {
namespace {

element minus(const element& z) { return {-z.real, -z.imag}; }
element times_i(const element& z) { return {-z.imag, z.real}; }
element over_i(const element& z) { return {z.imag, -z.real}; }
element scaled(const element& z, double factor) { return {z.real * factor, z.imag * factor}; }
symbol magnitude(const element& z) { return call("hypot", z.real, z.imag); }
symbol is_zero(const element& z) { return z.real == 0 && z.imag == 0; }

element product(const element& a, const element& b) {
  return {a.real * b.real - a.imag * b.imag, a.real * b.imag + a.imag * b.real};
}

/// Smith's, which does not square the divisor.
element ratio(const element& a, const element& b) {
  const symbol is_wide = call("fabs", b.real) >= call("fabs", b.imag);
  const element top = choose(is_wide, a, over_i(a));
  const element bottom = choose(is_wide, b, over_i(b));
  const symbol slope = choose(is_zero(b), 0, bottom.imag / bottom.real);
  const symbol scale = bottom.real + bottom.imag * slope;
  return {(top.real + top.imag * slope) / scale, (top.imag - top.real * slope) / scale};
}

element root(const element& z) {
  const symbol height = call("fabs", z.imag);
  const symbol larger = call("sqrt", call("fabs", z.real) * 0.5 + magnitude(z) * 0.5);
  const symbol is_endless = height == std::numeric_limits<double>::infinity();
  const symbol smaller = choose(larger == 0 || is_endless, height, height / (larger * 2));
  const symbol is_left = z.real < 0;
  return {choose(is_left, smaller, larger), call("copysign", choose(is_left, larger, smaller), z.imag)};
}

/// Keeps a real argument's result real, even where `factor` overflows.
symbol times_sine(symbol factor, symbol angle) { return choose(angle == 0, angle, factor * call("sin", angle)); }

element exponential(const element& z) {
  const symbol radius = call("exp", z.real);
  return {radius * call("cos", z.imag), times_sine(radius, z.imag)};
}

element exponential_less_one(const element& z) {
  const symbol half = call("sin", z.imag * 0.5);
  return {call("expm1", z.real) * call("cos", z.imag) - 2 * half * half, times_sine(call("exp", z.real), z.imag)};
}

element logarithm(const element& z) { return {call("log", magnitude(z)), call("atan2", z.imag, z.real)}; }

element logarithm_of_one_more(const element& z) {
  const element plain = logarithm({z.real + 1, z.imag});
  const symbol near_zero = call("log1p", z.real * (z.real + 2) + z.imag * z.imag) * 0.5;
  return {choose(magnitude(z) < 0.5, near_zero, plain.real), plain.imag};
}

element hyperbolic_sine(const element& z) {
  return {call("sinh", z.real) * call("cos", z.imag), times_sine(call("cosh", z.real), z.imag)};
}

element hyperbolic_cosine(const element& z) {
  return {call("cosh", z.real) * call("cos", z.imag), times_sine(call("sinh", z.real), z.imag)};
}

element hyperbolic_tangent(const element& z) {
  const symbol slope = call("tan", z.imag);
  const symbol secant_squared = 1 + slope * slope;
  const symbol sine = call("sinh", z.real);
  const symbol scale = 1 + secant_squared * sine * sine;
  const symbol is_far = call("fabs", z.real) > 20;
  return {choose(is_far, call("tanh", z.real), secant_squared * call("cosh", z.real) * sine / scale), slope / scale};
}

element arc_sine(const element& z) {
  const element below = root({1 - z.real, -z.imag});
  const element above = root({1 + z.real, z.imag});
  return {call("atan2", z.real, below.real * above.real - below.imag * above.imag),
          call("asinh", below.real * above.imag - below.imag * above.real)};
}

element arc_cosine(const element& z) {
  const element below = root({1 - z.real, -z.imag});
  const element above = root({1 + z.real, z.imag});
  return {2 * call("atan2", below.real, above.real), call("asinh", above.real * below.imag - above.imag * below.real)};
}

element area_cosine(const element& z) {
  const element below = root({z.real - 1, z.imag});
  const element above = root({z.real + 1, z.imag});
  return {call("asinh", below.real * above.real + below.imag * above.imag), 2 * call("atan2", below.imag, above.real)};
}

element area_tangent(const element& z) {
  return scaled(compute(operation::subtract, logarithm_of_one_more(z), logarithm_of_one_more(minus(z))), 0.5);
}

element power(const element& base, const element& exponent) {
  const element general = exponential(product(exponent, logarithm(base)));
  const symbol is_one = is_zero(exponent);
  const element special = as(base.type, element(is_one));
  return choose(is_one || (is_zero(base) && exponent.real > 0), special, general);
}

}  // namespace

element compute(operation op, const element& z) {
  if (!is_complex(z.type)) return compute(op, z.real);
  switch (op) {
    case operation::abs: return magnitude(z);
    case operation::sign: return choose(is_zero(z), z, {z.real / magnitude(z), z.imag / magnitude(z)});
    case operation::square: return product(z, z);
    case operation::conj: return {z.real, -z.imag};
    case operation::real: return z.real;
    case operation::imag: return z.imag;
    case operation::angle: return call("atan2", z.imag, z.real);
    case operation::sqrt: return root(z);
    case operation::exp: return exponential(z);
    case operation::exp2: return exponential(scaled(z, std::numbers::ln2));
    case operation::expm1: return exponential_less_one(z);
    case operation::log: return logarithm(z);
    case operation::log2: return scaled(logarithm(z), std::numbers::log2e);
    case operation::log10: return scaled(logarithm(z), std::numbers::log10e);
    case operation::log1p: return logarithm_of_one_more(z);
    case operation::sin: return over_i(hyperbolic_sine(times_i(z)));
    case operation::cos: return hyperbolic_cosine(times_i(z));
    case operation::tan: return over_i(hyperbolic_tangent(times_i(z)));
    case operation::asin: return arc_sine(z);
    case operation::acos: return arc_cosine(z);
    case operation::atan: return over_i(area_tangent(times_i(z)));
    case operation::sinh: return hyperbolic_sine(z);
    case operation::cosh: return hyperbolic_cosine(z);
    case operation::tanh: return hyperbolic_tangent(z);
    case operation::asinh: return over_i(arc_sine(times_i(z)));
    case operation::acosh: return area_cosine(z);
    case operation::atanh: return area_tangent(z);
    case operation::isnan:
    case operation::isinf: return compute(op, z.real) || compute(op, z.imag);
    case operation::isfinite: return compute(op, z.real) && compute(op, z.imag);
    default: return {compute(op, z.real), compute(op, z.imag)};
  }
}

element compute(operation op, const element& a, const element& b) {
  if (op == operation::complex) return {a.real, b.real};
  // A real factor stays real, or its zero times an infinite part would make a NaN.
  if (is_complex(a.type) && !is_complex(b.type)) return {compute(op, a.real, b.real), compute(op, a.imag, b.real)};
  if (!is_complex(a.type)) return is_complex(b.type) ? compute(op, b, a) : compute(op, a.real, b.real);
  switch (op) {
    case operation::multiply: return product(a, b);
    case operation::divide:
    case operation::quotient: return ratio(a, b);
    case operation::pow: return power(a, b);
    case operation::equal: return a.real == b.real && a.imag == b.imag;
    case operation::not_equal: return a.real != b.real || a.imag != b.imag;
    default: return {compute(op, a.real, b.real), compute(op, a.imag, b.imag)};
  }
}

element parameter(const scalar& value) {
  const dtype part = part_type(value.type());
  const symbol first = record::parameter(part, value.data());
  if (!is_complex(value.type())) return first;
  return {first, record::parameter(part, value.data() + size_of(part))};
}

element as(dtype type, const element& x) {
  if (type == dtype::boolean && is_complex(x.type)) return !is_zero(x);
  const dtype part = part_type(type);
  if (!is_complex(type)) return as(type, x.real);
  return {as(part, x.real), is_complex(x.type) ? as(part, x.imag) : literal(0, part)};
}

element choose(symbol condition, const element& a, const element& b) {
  if (!is_complex(a.type)) return choose(condition, a.real, b.real);
  return {choose(condition, a.real, b.real), choose(condition, a.imag, b.imag)};
}

}  // namespace ferry::nd::symbolic
