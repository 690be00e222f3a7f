// The operations on complex numbers. Infinities, NaNs and signed zeros follow C's Annex G, and so do branch cuts, by
// the formulas of Kahan's "Branch Cuts for Complex Elementary Functions".
#include <limits>
#include <numbers>

#include "array/symbol.hpp"

namespace ferry::nd::symbolic {
namespace {

symbol absolute(symbol x) { return call("fabs", x); }
symbol with_sign(symbol x, symbol sign) { return call("copysign", x, sign); }
symbol is_infinite(symbol x) { return compute(operation::isinf, x); }
symbol is_finite(symbol x) { return compute(operation::isfinite, x); }

element times_i(const element& z) { return {-z.imag, z.real}; }
element over_i(const element& z) { return {z.imag, -z.real}; }
element scaled(const element& z, double factor) { return {z.real * factor, z.imag * factor}; }
element scaled(const element& z, symbol factor) { return {z.real * factor, z.imag * factor}; }
symbol magnitude(const element& z) { return call("hypot", z.real, z.imag); }
symbol is_zero(const element& z) { return z.real == 0 && z.imag == 0; }

element product(const element& a, const element& b) {
  return {a.real * b.real - a.imag * b.imag, a.real * b.imag + a.imag * b.real};
}

/// A power of four, by which the magnitude neither overflows nor loses digits as a subnormal number.
symbol safe_scale(const element& z) {
  const symbol larger = call("fmax", absolute(z.real), absolute(z.imag));
  return choose(larger > 0x1p100, 0x1p-4, choose(larger < 0x1p-100, 0x1p60, literal(1, larger.type())));
}

symbol has_infinite_part(const element& z) { return is_infinite(z.real) || is_infinite(z.imag); }
symbol has_no_part(const element& z) { return is_nan(z.real) && is_nan(z.imag); }

/// Finite parts that point the same way. One infinite part makes a number infinite, even beside a NaN.
element bearing(const element& z) {
  const auto part = [&](symbol own) {
    const symbol unit = with_sign(as(own.type(), is_infinite(own)), own);
    return choose(has_infinite_part(z) || is_nan(own), unit, own);
  };
  return {part(z.real), part(z.imag)};
}

/// The plain formula makes two NaNs of some infinite products.
element product_with_infinities(const element& a, const element& b) {
  const element plain = product(a, b);
  const element way = product(bearing(a), bearing(b));
  return choose(has_no_part(plain) && (has_infinite_part(a) || has_infinite_part(b) || has_infinite_part(way)),
                scaled(way, std::numeric_limits<double>::infinity()), plain);
}

/// Smith's, which does not square the divisor. Its sums would overflow or lose digits without the scales.
element finite_ratio(const element& a, const element& b) {
  const symbol above = safe_scale(a);
  const symbol below = safe_scale(b);
  const symbol is_wide = absolute(b.real) >= absolute(b.imag);
  const element top = scaled(choose(is_wide, a, over_i(a)), above);
  const element bottom = scaled(choose(is_wide, b, over_i(b)), below);
  const symbol slope = bottom.imag / bottom.real;
  const symbol size = bottom.real + bottom.imag * slope;
  return scaled({(top.real + top.imag * slope) / size, (top.imag - top.real * slope) / size}, below / above);
}

element ratio(const element& a, const element& b) {
  const element plain = finite_ratio(a, b);
  const symbol vanishes = has_infinite_part(b) && is_finite(a.real) && is_finite(a.imag);
  const symbol grows = has_infinite_part(a) && is_finite(b.real) && is_finite(b.imag);
  // It is halved, so that its sums stay finite.
  const element way = product(scaled(bearing(a), 0.5), bearing({b.real, -b.imag}));
  const symbol size = choose(vanishes, 0, literal(std::numeric_limits<double>::infinity(), a.real.type()));
  return choose(is_zero(b), {a.real / 0.0, a.imag / 0.0},
                choose(has_no_part(plain) && (vanishes || grows), scaled(way, size), plain));
}

element direction(const element& z) {
  const element near = scaled(z, safe_scale(z));
  const symbol length = magnitude(near);
  // One infinite part gives the direction. Two give none.
  const auto part = [&](symbol own, symbol other) {
    const symbol endless = choose(is_infinite(other), 0, with_sign(literal(1, own.type()), own));
    return choose(length == 0, 0, choose(is_infinite(own) != is_infinite(other), endless, own / length));
  };
  return {part(near.real, near.imag), part(near.imag, near.real)};
}

element root(const element& z) {
  const symbol scale = safe_scale(z);
  const element near = scaled(z, scale);
  const symbol height = absolute(z.imag);
  const symbol is_endless = is_infinite(height);
  const symbol larger =
      choose(is_endless, height, call("sqrt", (absolute(near.real) + magnitude(near)) * 0.5) / call("sqrt", scale));
  const symbol smaller = choose(larger == 0 || is_endless, height, height / (larger * 2));
  const symbol is_left = z.real < 0;
  return {choose(is_left, smaller, larger), with_sign(choose(is_left, larger, smaller), z.imag)};
}

/// Whether e^x may overflow where its product with a sine or a cosine does not. Then it is taken in two halves.
symbol is_steep(symbol x) { return x > (x.type() == dtype::float32 ? 88 : 709); }

/// (a cos y, b sin y) times `more`, where a and b are functions of x, for z = x + iy. Where x is zero or infinite,
/// their zeros and a's infinity hold for any y.
element turned(const element& z, symbol a, symbol b, symbol more) {
  const symbol angle = z.imag;
  const symbol has_no_angle = !is_finite(angle) && (z.real == 0 || is_infinite(z.real));
  const symbol real = choose(has_no_angle && (a == 0 || is_infinite(a)), a, a * call("cos", angle) * more);
  const symbol is_flat = angle == 0 || (has_no_angle && b == 0);
  const symbol zero = with_sign(literal(0, b.type()), angle) * with_sign(literal(1, b.type()), b);
  return {real, choose(is_flat, zero, b * call("sin", angle) * more)};
}

element exponential(const element& z) {
  const symbol is_halved = is_steep(z.real);
  const symbol radius = call("exp", choose(is_halved, z.real * 0.5, z.real));
  return turned(z, radius, radius, choose(!is_halved, 1, radius));
}

element exponential_less_one(const element& z) {
  const element whole = exponential(z);
  const symbol half = call("sin", z.imag * 0.5);
  const symbol near_zero = call("expm1", z.real) * call("cos", z.imag) - 2 * half * half;
  return {choose(absolute(z.real) < 1, near_zero, whole.real - 1), whole.imag};
}

symbol log_of_magnitude(const element& z) {
  const symbol scale = safe_scale(z);
  const symbol length = magnitude(scaled(z, scale));
  // Near the unit circle, rounding the magnitude would lose the digits that matter.
  const symbol larger = call("fmax", absolute(z.real), absolute(z.imag));
  const symbol smaller = call("fmin", absolute(z.real), absolute(z.imag));
  const symbol near_one = call("log1p", (larger - 1) * (larger + 1) + smaller * smaller) * 0.5;
  const symbol shift = choose(scale < 1, 4 * std::numbers::ln2, choose(scale > 1, -60 * std::numbers::ln2, scale - 1));
  return choose(length > 0.75 && length < 1.5, near_one, call("log", length) + shift);
}

element logarithm(const element& z) { return {log_of_magnitude(z), call("atan2", z.imag, z.real)}; }

element logarithm_of_one_more(const element& z) {
  const element plain = logarithm({z.real + 1, z.imag});
  const symbol near_zero = call("log1p", z.real * (z.real + 2) + z.imag * z.imag) * 0.5;
  return {choose(magnitude(z) < 0.5, near_zero, plain.real), plain.imag};
}

/// sinh(z), or else cosh(z).
element hyperbolic(const element& z, bool is_sine) {
  const symbol is_halved = is_steep(absolute(z.real));
  const symbol x = choose(is_halved, z.real * 0.5, z.real);
  const symbol sine = call("sinh", x);
  const symbol cosine = call("cosh", x);
  const symbol more = choose(!is_halved, 1, 2 * cosine);
  return is_sine ? turned(z, sine, cosine, more) : turned(z, cosine, sine, more);
}

element hyperbolic_tangent(const element& z) {
  const symbol slope = call("tan", z.imag);
  const symbol secant_squared = 1 + slope * slope;
  const symbol sine = call("sinh", z.real);
  const symbol scale = 1 + secant_squared * sine * sine;
  const symbol is_endless = is_infinite(z.real);
  const symbol is_level = is_endless || (absolute(z.real) > 20 && is_finite(z.imag));
  const symbol real = choose(is_level, with_sign(literal(1, sine.type()), z.real),
                             secant_squared * call("cosh", z.real) * sine / scale);
  const symbol is_flat = z.imag == 0 || (is_endless && !is_finite(z.imag));
  return {choose(z.real == 0, z.real, real),
          choose(is_flat, with_sign(literal(0, sine.type()), z.imag), slope / scale)};
}

/// Out here a 1 no longer counts, and the inverse functions are the angle of z and the logarithm of 2|z|.
symbol is_far(const element& z) { return absolute(z.real) > 0x1p60 || absolute(z.imag) > 0x1p60; }
symbol log_of_twice(const element& z) { return call("log", magnitude(scaled(z, 0.5))) + 2 * std::numbers::ln2; }

element arc_sine(const element& z) {
  const element below = root({1 - z.real, -z.imag});
  const element above = root({1 + z.real, z.imag});
  const symbol run = choose(is_far(z), absolute(z.imag), below.real * above.real - below.imag * above.imag);
  return {choose(z.real == 0, z.real, call("atan2", z.real, run)),
          choose(is_far(z), with_sign(log_of_twice(z), z.imag),
                 call("asinh", below.real * above.imag - below.imag * above.real))};
}

/// The real part of acos(z), and the size of its imaginary part.
element arc_cosine_sizes(const element& z) {
  const symbol height = absolute(z.imag);
  const element below = root({1 - z.real, -height});
  const element above = root({1 + z.real, height});
  const element sizes = choose(
      is_far(z), {call("atan2", height, z.real), log_of_twice(z)},
      {2 * call("atan2", below.real, above.real), call("asinh", above.imag * below.real - above.real * below.imag)});
  return {choose(z.real == 0, std::numbers::pi / 2, sizes.real), sizes.imag};
}

element arc_cosine(const element& z) {
  const element sizes = arc_cosine_sizes(z);
  return {sizes.real, -with_sign(sizes.imag, z.imag)};
}

element area_cosine(const element& z) {
  const element sizes = arc_cosine_sizes(z);
  return {sizes.imag, with_sign(sizes.real, z.imag)};
}

element area_tangent(const element& z) {
  const symbol x = absolute(z.real);
  const symbol gap = magnitude({1 - x, z.imag});
  const symbol at_pole = (std::numbers::ln2 - call("log", gap)) * 0.5;
  const symbol real = choose(gap < 0x1p-60, at_pole, call("log1p", x / gap / gap * 4) * 0.25);
  const symbol angle = call("atan2", z.imag, ((1 - x) * (1 + x) - z.imag * z.imag) * 0.5) * 0.5;
  return {with_sign(choose(x == 0 || is_infinite(gap), 0, real), z.real),
          choose(is_infinite(z.imag), with_sign(literal(std::numbers::pi / 2, x.type()), z.imag), angle)};
}

/// Small whole powers are products, as in NumPy, so that they are exact where they can be.
element power(const element& base, const element& exponent) {
  const symbol is_small =
      exponent.imag == 0 && absolute(exponent.real) < 100 && exponent.real == call("trunc", exponent.real);
  const symbol bits = mutable_copy(as(dtype::int32, choose(!is_small, 0, absolute(exponent.real))));
  const element one = as(base.type, element(literal(1, dtype::int32)));
  const element whole = mutable_element(one);
  const element factor = mutable_element(base);
  const symbol is_first = mutable_copy(literal(1, dtype::boolean));
  repeat_while([&] { return bits != 0; },
               [&] {
                 const symbol is_odd = (bits & 1) != 0;
                 set_element(whole,
                             choose(is_odd, choose(is_first, factor, product_with_infinities(whole, factor)), whole));
                 set(is_first, is_first && !is_odd);
                 set_element(factor, product_with_infinities(factor, factor));
                 set(bits, bits >> 1);
               });
  // A real exponent stays real, or its zero times the logarithm of an infinite base would make a NaN.
  const element logarithm_of_base = logarithm(base);
  const element growth = choose(exponent.imag == 0, scaled(logarithm_of_base, exponent.real),
                                product_with_infinities(exponent, logarithm_of_base));
  const element found = choose(is_small, choose(exponent.real < 0, ratio(one, whole), whole), exponential(growth));
  const symbol of_zero =
      choose(exponent.real > 0, 0, literal(std::numeric_limits<double>::quiet_NaN(), one.real.type()));
  return choose(is_zero(base) && !is_zero(exponent), {of_zero, of_zero}, found);
}

}  // namespace

element compute(operation op, const element& z) {
  if (!is_complex(z.type)) return compute(op, z.real);
  switch (op) {
    case operation::abs: return magnitude(z);
    case operation::sign: return direction(z);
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
    case operation::sin: return over_i(hyperbolic(times_i(z), true));
    case operation::cos: return hyperbolic(times_i(z), false);
    case operation::tan: return over_i(hyperbolic_tangent(times_i(z)));
    case operation::asin: return arc_sine(z);
    case operation::acos: return arc_cosine(z);
    case operation::atan: return over_i(area_tangent(times_i(z)));
    case operation::sinh: return hyperbolic(z, true);
    case operation::cosh: return hyperbolic(z, false);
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
