#include "array/value_range.hpp"

#include <algorithm>
#include <cmath>
#include <complex>
#include <functional>

#include "array/node.hpp"
#include "array/strides.hpp"

namespace ferry::nd {
namespace {

constexpr double endless = value_range::endless;

bool precedes(double a, double b) { return a < b || (a == b && std::signbit(a) && !std::signbit(b)); }
bool is_bounded(const value_range& x) { return std::isfinite(x.low) && std::isfinite(x.high); }
bool has_zero(const value_range& x) { return x.low <= 0 && x.high >= 0; }

value_range hull(const value_range& a, const value_range& b) {
  return {std::min(a.low, b.low, precedes), std::max(a.high, b.high, precedes), a.may_be_nan || b.may_be_nan};
}

/// Rounding keeps the order of numbers, so the ends round as the elements do.
value_range held_in(dtype type, value_range x) {
  if (is_complex(type)) return held_in(part_type(type), hull(x, {-0.0, 0.0, false}));
  if (!is_real(type)) {
    const double count = type == dtype::boolean ? 2 : std::ldexp(1.0, 8 * static_cast<int>(size_of(type)));
    const double least = is_signed_integer(type) ? -count / 2 : 0;
    const bool is_exact = x.low >= std::max(least, -0x1p52) && x.high < std::min(least + count, 0x1p52);
    return is_exact ? value_range{x.low + 0.0, x.high + 0.0, false} : value_range{least, least + count - 1, false};
  }
  if (type == dtype::float32) x = {static_cast<float>(x.low), static_cast<float>(x.high), x.may_be_nan};
  // A device may flush subnormal numbers to zero.
  const double tiny = type == dtype::float32 ? std::numeric_limits<float>::min() : std::numeric_limits<double>::min();
  if (x.low > 0 && x.low < tiny) x.low = 0.0;
  if (x.high < 0 && x.high > -tiny) x.high = -0.0;
  return x;
}

/// With room for a device that does not round the operation correctly.
value_range loosened(const value_range& x) {
  constexpr double error = 1e-5;
  return {x.low * (x.low > 0 ? 1 - error : 1 + error), x.high * (x.high > 0 ? 1 + error : 1 - error), x.may_be_nan};
}

/// For an operation that has its extremes where its operands have theirs.
template <class Operation>
value_range at_corners(const value_range& a, const value_range& b, const Operation& op) {
  value_range all{endless, -endless, a.may_be_nan || b.may_be_nan || !is_bounded(a) || !is_bounded(b)};
  for (const double corner : {op(a.low, b.low), op(a.low, b.high), op(a.high, b.low), op(a.high, b.high)}) {
    if (!std::isnan(corner)) all = hull(all, {corner, corner, false});
  }
  return all.low <= all.high ? all : value_range{};
}

value_range magnitudes(const value_range& x) {
  const double low = std::abs(x.low);
  const double high = std::abs(x.high);
  return {has_zero(x) ? 0 : std::min(low, high), std::max(low, high), x.may_be_nan};
}

value_range unary_range(operation op, const value_range& x) {
  const auto rising = [&](double (*function)(double), double least) {
    return loosened(
        {function(std::max(x.low, least)), function(std::max(x.high, least)), x.may_be_nan || x.low < least});
  };
  const value_range size = magnitudes(x);
  switch (op) {
    case operation::negative: return {-x.high, -x.low, x.may_be_nan};
    case operation::abs: return size;
    case operation::square: return {size.low * size.low, size.high * size.high, x.may_be_nan};
    case operation::conj:
    case operation::real: return x;
    case operation::floor:
    case operation::ceil:
    case operation::trunc:
    case operation::rint:
    case operation::round: return {std::floor(x.low), std::ceil(x.high), x.may_be_nan};
    case operation::sqrt: return rising(std::sqrt, -0.0);
    case operation::exp: return rising(std::exp, -endless);
    case operation::log: return rising(std::log, 0);
    case operation::log2: return rising(std::log2, 0);
    case operation::log10: return rising(std::log10, 0);
    case operation::log1p: return rising(std::log1p, -1);
    case operation::sin:
    case operation::cos: return {-1, 1, x.may_be_nan || !is_bounded(x)};
    case operation::sign:
    case operation::tanh:
    case operation::erf: return {-1, 1, x.may_be_nan};
    default: return {};
  }
}

value_range extreme_range(operation op, const value_range& a, const value_range& b) {
  const bool is_least = op == operation::minimum || op == operation::fmin;
  value_range all = at_corners(a, b, [&](double x, double y) { return is_least ? std::min(x, y) : std::max(x, y); });
  const bool skips_nan = op == operation::fmin || op == operation::fmax;
  if (skips_nan && a.may_be_nan) all = hull(all, b);
  if (skips_nan && b.may_be_nan) all = hull(all, a);
  // Of two zeros, either may be taken.
  return {all.low == 0 ? -0.0 : all.low, all.high + 0.0,
          skips_nan ? a.may_be_nan && b.may_be_nan : a.may_be_nan || b.may_be_nan};
}

value_range binary_range(operation op, const value_range& a, const value_range& b) {
  const bool takes_nan = a.may_be_nan || b.may_be_nan;
  switch (op) {
    case operation::add: return at_corners(a, b, std::plus());
    case operation::subtract: return at_corners(a, b, std::minus());
    case operation::multiply:
      // Zero times an endless range is zero, short of its end.
      return at_corners(a, b, [](double x, double y) {
        return x == 0 || y == 0 ? std::copysign(0.0, x) * std::copysign(0.0, y) : x * y;
      });
    case operation::divide: {
      if (std::signbit(b.low) != std::signbit(b.high)) return {};
      value_range all = loosened(at_corners(a, b, std::divides()));
      all.may_be_nan |= has_zero(b);
      return all;
    }
    case operation::pow:
      if (!std::signbit(a.low) || (b.low == b.high && std::fmod(b.low, 2) == 0)) return {0, endless, takes_nan};
      return a.low == 0 && b.low >= 0 ? value_range{-0.0, endless, takes_nan} : value_range{};
    case operation::hypot: return {0, endless, takes_nan};
    case operation::minimum:
    case operation::maximum:
    case operation::fmin:
    case operation::fmax: return extreme_range(op, a, b);
    default: return {};
  }
}

/// Each mention of a view makes a node of its own.
bool are_alike(const node& a, const node& b) {
  const bool are_stored = a.kind == node_kind::stored && b.kind == node_kind::stored;
  return &a == &b || (are_stored && &a.memory->get() == &b.memory->get() && a.places == b.places);
}

/// A bound on the size of the result's parts. It is endless wherever finite operands could give a NaN.
double largest_part(operation op, const node& a, const node& b) {
  const double first = magnitudes(a.range).high;
  const double second = magnitudes(b.range).high;
  switch (op) {
    case operation::negative:
    case operation::conj:
    case operation::real:
    case operation::imag: return first;
    case operation::abs: return 2 * first;
    case operation::sqrt: return first + 1;
    case operation::angle: return 4;
    case operation::exp:
    case operation::sin:
    case operation::cos: return std::exp(first);
    case operation::add:
    case operation::subtract: return first + second;
    case operation::square:
    case operation::multiply: return 2 * first * second;
    case operation::divide: return is_complex(b.type) || has_zero(b.range) ? endless : first / magnitudes(b.range).low;
    case operation::pow: {
      if (b.kind != node_kind::constant) return endless;
      const auto power = b.value.as<std::complex<double>>();
      // Only the small whole powers are products.
      const bool is_product = power == std::round(power.real()) && power.real() >= 0 && power.real() < 100;
      return is_product ? std::pow(2 * first + 1, power.real()) : endless;
    }
    default: return endless;
  }
}

value_range complex_range(const node& x, const node& a, const node& b) {
  const double most = a.range.is_finite() && b.range.is_finite() ? largest_part(x.op, a, b) : endless;
  const value_range all = held_in(x.type, loosened({-most, most, false}));
  return {x.op == operation::abs ? 0 : all.low, all.high, !all.is_finite()};
}

value_range computed_range(const node& x) {
  const node& a = *x.operands.front();
  const node& b = *x.operands.back();
  if (is_complex(a.type) || is_complex(b.type)) return complex_range(x, a, b);
  if (x.op == operation::complex) return hull(a.range, b.range);
  if (x.operands.size() == 1) return unary_range(x.op, a.range);
  if (x.op == operation::multiply && are_alike(a, b)) return unary_range(operation::square, a.range);
  return binary_range(x.op, a.range, b.range);
}

value_range exact_range(const node& x) {
  if (x.type == dtype::boolean) return {};
  switch (x.kind) {
    case node_kind::constant: {
      const auto exactly = [](double part) {
        return std::isnan(part) ? value_range{} : value_range{part, part, false};
      };
      if (!is_complex(x.type)) return exactly(x.value.as<double>());
      const auto value = x.value.as<std::complex<double>>();
      return hull(exactly(value.real()), exactly(value.imag()));
    }
    case node_kind::places: {
      const place_range all(x.places);
      return {static_cast<double>(all.begin), static_cast<double>(all.end), false};
    }
    case node_kind::cast:
      return is_integer(x.type) && x.operands[0]->type >= dtype::float32 ? value_range{} : x.operands[0]->range;
    case node_kind::chosen: return hull(x.operands[1]->range, x.operands[2]->range);
    case node_kind::computed: return computed_range(x);
    default: return {};
  }
}

}  // namespace

value_range derived_range(const node& x) { return held_in(x.type, exact_range(x)); }

value_range folded_range(fold how, const node& x, std::int64_t count) {
  if (how == fold::product || x.type == dtype::boolean) return held_in(x.type, {});
  if (how != fold::sum) return x.range;
  // A rounded sum grows by at most twice the term.
  const double most = 2 * static_cast<double>(count);
  value_range all = held_in(x.type, hull(x.range, {x.range.low * most, x.range.high * most + 0.0, false}));
  all.may_be_nan |= all.low == -endless && all.high == endless;
  return all;
}

value_range known_range(operand x) {
  const auto lock = lock_graph();
  return x.take()->range;
}

void narrow_range(operand x, const value_range& known) {
  const auto lock = lock_graph();
  const node_ptr contents = x.take();
  const value_range& old = contents->range;
  contents->range =
      held_in(contents->type, {std::max(old.low, known.low, precedes), std::min(old.high, known.high, precedes),
                               old.may_be_nan && known.may_be_nan});
}

void forget_range(operand x) {
  const auto lock = lock_graph();
  const node_ptr contents = x.take();
  contents->range = held_in(contents->type, {});
}

}  // namespace ferry::nd
