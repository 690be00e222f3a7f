#include "domains.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "array/value_range.hpp"
#include "complex_arithmetic.hpp"
#include "operators.hpp"

namespace ferry::ocl {
namespace {

using nd::array;
using nd::operation;

std::optional<nd::value_range> real_domain(operation op) {
  switch (op) {
    case operation::sqrt:
    case operation::log:
    case operation::log2:
    case operation::log10: return {{.low = -0.0}};
    case operation::log1p: return {{.low = -1}};
    case operation::acosh: return {{.low = 1}};
    case operation::acos:
    case operation::asin:
    case operation::atanh: return {{.low = -1, .high = 1}};
    default: return std::nullopt;
  }
}

/// The function's value for reals outside its real domain.
array outside_domain(operation op, const array& x) {
  using std::numbers::pi;
  const auto clamped = [&] { return nd::fmax(nd::fmin(x, 1), -1); };
  const auto excess = [&] { return nd::acosh(nd::fmax(nd::abs(x), 1)); };
  switch (op) {
    case operation::sqrt: return nd::complex(0, nd::sqrt(-x));
    case operation::log: return nd::complex(nd::log(-x), pi);
    case operation::log2: return nd::complex(nd::log2(-x), pi * std::numbers::log2e);
    case operation::log10: return nd::complex(nd::log10(-x), pi * std::numbers::log10e);
    case operation::log1p: return nd::complex(nd::log(-1 - x), pi);
    case operation::acosh: return nd::complex(excess(), nd::acos(clamped()));
    case operation::acos: return nd::complex(nd::acos(clamped()), nd::copysign(excess(), x));
    case operation::asin: return nd::complex(nd::asin(clamped()), nd::copysign(excess(), -x));
    default: return nd::complex(nd::atanh(1 / x), pi / 2);
  }
}

bool holds_anywhere(const array& truth) { return nd::reduce(nd::fold::any, truth).item().as<bool>(); }
bool turns_complex(const array& condition) {
  return foresee_complex ? foresee_complex(condition) : holds_anywhere(condition);
}

/// Where gamma is negative, its logarithm has the angle pi.
array log_of_gamma(const array& x) {
  if (!std::signbit(nd::known_range(x).low)) return nd::lgamma(x);
  const array below = nd::floor(x);
  const array is_negative = nd::signbit(x) && (x == 0 || (x > below && below != 2 * nd::floor(x / 2)));
  if (!turns_complex(is_negative)) return nd::lgamma(x);
  return nd::complex(nd::lgamma(x), nd::cast(is_negative, x.type()) * std::numbers::pi);
}

/// Octave takes an exponent for whole only below this.
constexpr double largest_whole_power = 0x1p31 - 1;

bool is_surely_whole(const octave_value& exponent) {
  if (is_ocl(exponent) || exponent.iscomplex()) return exponent.islogical();
  const NDArray all = exponent.array_value(true);
  return std::all_of(all.data(), all.data() + all.numel(),
                     [](double each) { return each == std::floor(each) && std::abs(each) < largest_whole_power; });
}

}  // namespace

bool has_real_cut(operation op) { return real_domain(op) || op == operation::angle || op == operation::lgamma; }

array apply_in_any_domain(operation op, const array& x) {
  if (op == operation::lgamma) return log_of_gamma(x);
  const std::optional<nd::value_range> domain = real_domain(op);
  if (!domain) return nd::apply(op, x);
  if (is_complex(x.type())) {
    // Octave's log1p adds a complex 1, which turns an imaginary part of -0 into +0.
    array result = nd::apply(op, op == operation::log1p ? x + std::complex<double>(-0.0, 0) : x);
    if (op != operation::acos && op != operation::asin) return result;
    // On the branch cut past 1, Octave takes the other side than C.
    return nd::where(nd::imag(x) == 0 && nd::real(x) > 1, nd::conj(result), result);
  }
  const nd::value_range known = nd::known_range(x);
  if (known.low >= domain->low && known.high <= domain->high) return nd::apply(op, x);
  const array is_outside = std::isinf(domain->high) ? x < domain->low : nd::abs(x) > domain->high;
  if (turns_complex(is_outside)) return nd::where(is_outside, outside_domain(op, x), nd::apply(op, x));
  nd::narrow_range(x, *domain);
  return nd::apply(op, x);
}

octave_value float_power(const char* function, const octave_value& base, const octave_value& exponent) {
  const bool is_whole = is_surely_whole(exponent);
  const octave_value left = is_whole ? base : narrowed(base);
  const octave_value right = narrowed(exponent);
  const dtype type = common_class(left, right);
  const auto [a, b] = operand_pair(function, left, right, type);
  if (is_complex(type)) return wrap(complex_power(left, a, b));
  if (is_whole || nd::known_range(a).low >= 0) return wrap(nd::pow(a, b));
  // As arrays, plain numbers keep their type beside others.
  const array is_negative = array(a) < 0;
  const array power(b);
  const bool is_one_fraction = !is_ocl(right) && right.numel() == 1;
  const array is_outside = is_one_fraction
                               ? is_negative
                               : is_negative && (power != nd::floor(power) || nd::abs(power) >= largest_whole_power);
  if (!turns_complex(is_outside)) {
    if (is_one_fraction) nd::narrow_range(a, {.low = -0.0});
    return wrap(nd::pow(a, b));
  }
  const array size = nd::pow(nd::where(is_outside, -a, a), b);
  const array angle = power * std::numbers::pi;
  return wrap(nd::where(is_outside, nd::complex(size * nd::cos(angle), size * nd::sin(angle)), size));
}

array truths_of(const octave_value& value) {
  const array x = elements_of(value);
  if (value.isfloat() && nd::known_range(x).may_be_nan) {
    if (holds_anywhere(nd::isnan(x))) octave::err_nan_to_logical_conversion();
    nd::narrow_range(x, {.may_be_nan = false});
  }
  return nd::cast(x, dtype::boolean);
}

}  // namespace ferry::ocl
