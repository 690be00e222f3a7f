#include "complex_arithmetic.hpp"

#include <algorithm>

#include "array/value_range.hpp"
#include "ocl_matrix.hpp"

namespace ferry::ocl {
namespace {

using nd::array;
using nd::operand;

constexpr double without_end = nd::value_range::endless;

bool is_finite(const operand& x) { return nd::known_range(x).is_finite(); }

bool may_be_narrowed(const octave_value& value) {
  return is_ocl(value) && value.iscomplex() && !dynamic_cast<const ocl_matrix&>(value.get_rep()).facts.stays_complex;
}

array is_narrowed(const octave_value& value) {
  const auto& matrix = dynamic_cast<const ocl_matrix&>(value.get_rep());
  if (!matrix.facts.is_all_real) {
    if (value.numel() > 1) nd::evaluate({&matrix.elements()});  // or the test and the use would each compute them
    matrix.facts.is_all_real = is_all_real(matrix.elements());
  }
  return *matrix.facts.is_all_real;
}

/// Finite parts that point the same way. One infinite part makes a number infinite, even beside a NaN.
array bearing(const operand& z) {
  const array is_endless = nd::isinf(z);
  const auto part = [&](const array& own) {
    return nd::where(is_endless || nd::isnan(own), nd::copysign(nd::cast(nd::isinf(own), own.type()), own), own);
  };
  return nd::complex(part(nd::real(z)), part(nd::imag(z)));
}

/// Where the plain formula makes two NaNs of an infinite product, the host's recovers the infinity.
array host_product(const operand& a, const operand& b) {
  array plain = a * b;
  if (!is_complex(a.type()) || !is_complex(b.type()) || redoes_nan_products || (is_finite(a) && is_finite(b)))
    return plain;
  const array way = bearing(a) * bearing(b);
  const array is_lost = nd::isnan(nd::real(plain)) && nd::isnan(nd::imag(plain));
  return nd::where(is_lost && (nd::isinf(a) || nd::isinf(b) || nd::isinf(way)), way * without_end, plain);
}

/// The same in fewer steps.
array host_square(const operand& z) {
  array plain = nd::square(z);
  if (!is_complex(z.type()) || redoes_nan_products || is_finite(z)) return plain;
  const array without_nan = nd::fmax(nd::square(nd::real(z)), 0) - nd::fmax(nd::square(nd::imag(z)), 0);
  return nd::complex(nd::where(nd::isinf(without_nan), without_nan, nd::real(plain)), nd::imag(plain));
}

/// On the host, the sign of a complex zero's real part counts.
array host_quotient(const operand& a, const operand& b) {
  if (!is_complex(b.type())) return a / b;
  return nd::where(b == 0, nd::cast(a, b.type()) / nd::real(b), a / b);
}

/// A real term leaves the imaginary part alone. Adding its zero would turn a -0 there into +0.
array host_sum(nd::operation op, const operand& a, const operand& b) {
  if (is_complex(a.type()) && is_complex(b.type())) return nd::apply(op, a, b);
  const array real = nd::apply(op, nd::real(a), nd::real(b));
  if (is_complex(a.type())) return nd::complex(real, nd::imag(a));
  return nd::complex(real, op == nd::operation::add ? nd::imag(b) : -nd::imag(b));
}

}  // namespace

bool is_surely_finite(const octave_value& value) {
  if (is_ocl(value)) return is_finite(elements_of(value));
  if (!value.isfloat()) return true;
  // Testing a large host matrix would cost more than the wait that it spares.
  return form_of(value) == form::full && value.numel() <= 1 << 16 && value.isfinite().is_true();
}

array as_held(const octave_value& value, bool matters, const elements_function& use, const operand& elements) {
  if (!matters || !may_be_narrowed(value)) return use(elements);
  const array is_real_matrix = is_narrowed(value);
  return nd::where(is_real_matrix, use(nd::real(elements)), use(elements));
}

octave_value without_signed_zeros(const octave_value& value) {
  if (!may_be_narrowed(value)) return value;
  return wrap(as_held(value, true, [](const operand& held) { return array(held); }, elements_of(value)));
}

array complex_arithmetic(nd::operation op, const octave_value& left, const octave_value& right,
                         const operand_pair& both) {
  if (op == nd::operation::add || op == nd::operation::subtract) return host_sum(op, both.a, both.b);
  const bool is_product = op == nd::operation::multiply;
  if (is_product && left.is_copy_of(right)) return as_held(left, !is_finite(both.a), host_square, both.a);
  // An imaginary part of zero turns into a NaN only by an infinite factor, a zero divisor or a NaN.
  const nd::value_range other = nd::known_range(both.b);
  const bool may_divide_badly =
      right.iscomplex() ? may_be_narrowed(right) : other.may_be_nan || (other.low <= 0 && other.high >= 0);
  const auto with_left = [&](const operand& a) {
    const auto with_right = [&](const operand& b) { return is_product ? host_product(a, b) : host_quotient(a, b); };
    return as_held(right, !is_product || !is_finite(both.a), with_right, both.b);
  };
  return as_held(left, is_product ? !other.is_finite() : may_divide_badly, with_left, both.a);
}

array complex_power(const octave_value& base, const operand& a, const operand& b) {
  const nd::value_range powers = nd::known_range(b);
  const auto raised = [&](const operand& held) {
    if (b.shape().empty() && powers.low == 2 && powers.high == 2 && !is_complex(b.type())) return host_square(held);
    array plain = nd::pow(held, b);
    if (!is_complex(plain.type()) || powers.low >= 0) return plain;
    // The core gives NumPy's NaN there.
    const std::complex<double> pole(without_end, std::numeric_limits<double>::quiet_NaN());
    return nd::where(held == 0 && nd::real(b) < 0, pole, plain);
  };
  return as_held(base, may_be_narrowed(base) && !is_finite(nd::pow(a, b)), raised, a);
}

void narrow_arguments(function_table& all) {
  for (const char* name : {"conv2", "convn", "cov", "cross", "cumprod", "dot", "filter", "interpolate", "kron",
                           "page_products", "polyval", "prod"}) {
    all[name] = [function = all.at(name)](call given) {
      for (int k = 0; k < given.count(); ++k) given.arguments(k) = narrowed(given[k]);
      return function(given);
    };
  }
}

}  // namespace ferry::ocl
