#pragma once

// Means, spreads and order statistics. Bools and integers count as doubles; a statistic of no elements is NaN.

#include <cstdint>
#include <optional>
#include <vector>

#include <ferry/nd/axes.hpp>

namespace ferry::nd {

/// Whether a NaN makes its result NaN, or counts as absent.
enum class nans { propagate, skip };

/// As reduce() and scan(), with NaNs absent. The type stays. For their places, use arg_reduce() with `fmin` or `fmax`.
array nan_reduce(fold how, operand x, const std::vector<int>& axes, bool keep_axes = false);
array nan_scan(fold how, operand x, int axis);

array mean(operand x, const std::vector<int>& axes, bool keep_axes = false, nans rule = nans::propagate);
/// The weights broadcast to x.
array weighted_mean(operand x, operand weights, const std::vector<int>& axes, bool keep_axes = false);
/// The sum of the squared distances from the mean, over the count less `correction`. Unless that is positive, it
/// divides by zero; or gives NaN, if NaNs are skipped.
array variance(operand x, const std::vector<int>& axes, double correction = 0, bool keep_axes = false,
               nans rule = nans::propagate);

/// Each row of the matrix is a variable, and each column an observation. Element (i, j) conjugates variable j.
/// `frequencies` says how often each column was seen, and `weights` how much it is trusted.
array covariance(operand x, double correction = 1, std::optional<operand> frequencies = {},
                 std::optional<operand> weights = {});
/// Pearson's coefficients, of the rows likewise.
array correlation_coefficients(operand x);

/// The first nine are Hyndman and Fan's, in their order, so Octave's method k is the value k - 1. The names are
/// NumPy's.
enum class quantile_method {
  inverted_cdf,
  averaged_inverted_cdf,
  closest_observation,
  interpolated_inverted_cdf,
  hazen,
  weibull,
  linear,
  median_unbiased,
  normal_unbiased,
  lower,
  higher,
  midpoint,
  nearest
};

/// The result has a first axis for the probabilities, which are from 0 to 1. A method that only picks an element
/// (`inverted_cdf`, `closest_observation`, `lower`, `higher`, `nearest`) keeps the type. Complex numbers are refused.
array quantile(operand x, const std::vector<double>& probabilities, const std::vector<int>& axes,
               quantile_method method = quantile_method::linear, bool keep_axes = false, nans rule = nans::propagate);
array median(operand x, const std::vector<int>& axes, bool keep_axes = false, nans rule = nans::propagate);

}  // namespace ferry::nd
