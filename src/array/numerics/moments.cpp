// Means, variances and covariances. Each takes the mean out first, since a difference of two sums would cancel.
#include <limits>

#include <ferry/nd/matrices.hpp>
#include <ferry/nd/statistics.hpp>

#include "array/numerics/parts.hpp"

namespace ferry::nd {
namespace {

fold skipping_nans(fold how) { return how == fold::min ? fold::fmin : how == fold::max ? fold::fmax : how; }

/// With what leaves the fold as it is in place of each NaN.
array nans_made_neutral(fold how, const array& x) {
  if (x.type() < dtype::float32 || (how >= fold::min && how <= fold::fmax)) return x;
  return where(isnan(x), how == fold::product || how == fold::all, x);
}

/// How many elements each result has, as a real.
operand sample_size(const array& x, const std::vector<int>& axes, bool keep_axes, nans treatment) {
  if (treatment == nans::propagate) return static_cast<double>(count_of(sizes_along(x.shape(), axes)));
  return cast(reduce(fold::sum, cast(!isnan(x), dtype::int64), axes, keep_axes), part_type(x.type()));
}

array observation_weights(operand given, const array& x) {
  if (given.shape() != shape{x.shape()[1]} || is_complex(given.type())) {
    refuse("covariance", "the weights are {} of the shape {}; give a real one for each of the {} columns",
           to_string(given.type()), to_string(given.shape()), x.shape()[1]);
  }
  return cast(std::move(given), part_type(x.type()));
}

}  // namespace

array nan_reduce(fold how, operand x, const std::vector<int>& axes, bool keep_axes) {
  return reduce(skipping_nans(how), nans_made_neutral(how, array(std::move(x))), axes, keep_axes);
}

array nan_scan(fold how, operand x, int axis) {
  return scan(skipping_nans(how), nans_made_neutral(how, array(std::move(x))), axis);
}

array mean(operand x, const std::vector<int>& axes, bool keep_axes, nans rule) {
  const std::vector<int> along = checked_axes("mean", axes, x.shape());
  const array values = as_inexact(std::move(x));
  array sums = (rule == nans::skip ? nan_reduce(fold::sum, values, along, keep_axes)
                                   : reduce(fold::sum, values, along, keep_axes));
  return std::move(sums) / sample_size(values, along, keep_axes, rule);
}

array weighted_mean(operand x, operand weights, const std::vector<int>& axes, bool keep_axes) {
  check_broadcasts_to("weighted_mean", weights.shape(), x.shape());
  const std::vector<int> along = checked_axes("weighted_mean", axes, x.shape());
  const dtype type = inexact_type(promote(x.type(), weights.type()));
  const dtype weight_type = is_complex(weights.type()) ? type : part_type(type);
  const array values = cast(std::move(x), type);
  const array spread = cast(std::move(weights), weight_type).broadcast_to(values.shape());
  return reduce(fold::sum, values * spread, along, keep_axes) / reduce(fold::sum, spread, along, keep_axes);
}

array variance(operand x, const std::vector<int>& axes, double correction, bool keep_axes, nans rule) {
  const std::vector<int> along = checked_axes("variance", axes, x.shape());
  const array values = as_inexact(std::move(x));
  const array squares = squared_magnitude(values - mean(values, along, true, rule));
  if (rule == nans::propagate) {
    const auto count = static_cast<double>(count_of(sizes_along(values.shape(), along)));
    return reduce(fold::sum, squares, along, keep_axes) / std::max(count - correction, 0.0);
  }
  const array freedom = sample_size(values, along, keep_axes, rule) - correction;
  return where(freedom > 0, reduce(fold::sum, where(isnan(values), 0, squares), along, keep_axes) / freedom,
               std::numeric_limits<double>::quiet_NaN());
}

array covariance(operand x, double correction, std::optional<operand> frequencies, std::optional<operand> weights) {
  if (x.shape().size() != 2)
    refuse("covariance", "the shape {} is no matrix's; give a row for each variable", to_string(x.shape()));
  const array values = as_inexact(std::move(x));
  const auto products = [](const array& a, const array& b) {
    return matmul(a, (is_complex(b.type()) ? conj(b) : b.alias()).transpose());
  };
  if (!frequencies && !weights) {
    const array centred = values - mean(values, {1}, true);
    centred.evaluate();
    return products(centred, centred) / std::max(static_cast<double>(values.shape()[1]) - correction, 0.0);
  }
  const array ones = full({values.shape()[1]}, scalar(1).to(part_type(values.type())), values.device());
  const array trust = weights ? observation_weights(std::move(*weights), values) : ones;
  const array weight = frequencies ? observation_weights(std::move(*frequencies), values) * trust : trust;
  const array whole = reduce(fold::sum, weight);
  const array centred = values - weighted_mean(values, weight, {1}, true);
  return products(centred, centred * weight) /
         maximum(whole - correction * reduce(fold::sum, weight * trust) / whole, 0);
}

array correlation_coefficients(operand x) {
  const array moments = covariance(std::move(x));
  const array deviations = sqrt(real(diagonal(moments)));
  const array ratios = moments / deviations.reshape({deviations.size(), 1}) / deviations;
  // Rounding may take them a little past 1.
  if (!is_complex(ratios.type())) return clamped(ratios, -1, 1);
  return complex(clamped(real(ratios), -1, 1), clamped(imag(ratios), -1, 1));
}

}  // namespace ferry::nd
