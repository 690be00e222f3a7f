#pragma once

// Convolution, filters, interpolation and polynomials.

#include <cstdint>
#include <optional>

#include <ferry/nd/array.hpp>

namespace ferry::nd {

/// Which part of a convolution is wanted, along an axis with n elements and k taps.
enum class convolution_part {
  full,             ///< n + k - 1 elements
  same,             ///< n, from (k - 1) / 2 on, as in NumPy and SciPy
  same_rounded_up,  ///< n, from k / 2 on, as in Octave
  valid,            ///< the n - k + 1 that meet no padding, or none
};

/// What a tap of zero does to an infinity or a NaN.
enum class zero_taps {
  multiply,  ///< It gives NaN, as in NumPy.
  skip,      ///< It gives nothing, as in Octave.
};

/// Over all axes, with zeros around x. Taps with fewer axes get leading ones of size 1. The two types promote.
array convolve(operand x, operand taps, convolution_part part = convolution_part::full,
               zero_taps zeros = zero_taps::multiply);
/// The convolution with the taps reversed and conjugated.
array correlate(operand x, operand taps, convolution_part part = convolution_part::full);

struct filtered {
  array values;
  array state;  ///< from which a later call goes on
};

/// The y of a[0] y[n] + a[1] y[n-1] + ... = b[0] x[n] + b[1] x[n-1] + ..., along the axis, in transposed direct form
/// II. A state has x's shape, but along the axis one element fewer than the longer of a and b. Integers count as
/// doubles.
filtered filter(operand b, operand a, operand x, int axis = -1, std::optional<operand> state = {});

/// What interpolate() gives outside the points: the value that is named here, or else that of the nearest end.
struct outside_values {
  std::optional<operand> below;
  std::optional<operand> above;
  bool extrapolates = false;  ///< it prolongs the first and last segments instead
};

/// Linearly, between `values` that are known at ascending `points`. The values' last axis runs along the points, and
/// the shape of x takes its place. Integers count as doubles.
array interpolate(operand x, operand points, operand values, const outside_values& outside = {});

/// By Horner's rule. The coefficients have one axis, with the highest power first.
array evaluate_polynomial(operand coefficients, operand x);

}  // namespace ferry::nd
