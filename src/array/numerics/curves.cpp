// Values of functions that are given by points or by coefficients.
#include <ferry/nd/signal.hpp>

#include "array/numerics/parts.hpp"

namespace ferry::nd {

array interpolate(operand x, operand points, operand values, const outside_values& outside) {
  check_one_axis("interpolate", "points", points.shape());
  check_not_complex("interpolate", promote(x.type(), points.type()));
  const std::int64_t count = points.shape()[0];
  if (count == 0) refuse("interpolate", "it was given no points; give at least one");
  if (values.shape().empty() || values.shape().back() != count) {
    refuse("interpolate", "values of the shape {} do not go with {} points; give one for each along the last axis",
           to_string(values.shape()), count);
  }
  const dtype type = inexact_type(promote(promote(x.type(), points.type()), values.type()));
  const array wanted = cast(std::move(x), part_type(type));
  const array knots = cast(std::move(points), part_type(type));
  const array known = cast(std::move(values), type);
  check_same_device("interpolate", knots, known);

  shape curves(known.shape().begin(), known.shape().end() - 1);
  curves.resize(curves.size() + wanted.rank(), 1);
  const array curve = iota(std::move(curves), known.device()) * count;
  const array left = clamped(search_sorted(knots, wanted, true) - 1, 0, std::max<std::int64_t>(count - 2, 0));
  const array right = left + (count > 1);
  const array x0 = elements_at(knots, left);
  const array x1 = elements_at(knots, right);
  const array y0 = elements_at(known, curve + left);
  const array y1 = elements_at(known, curve + right);
  const array slope = (y1 - y0) / (x1 - x0);
  const array from_left = slope * (wanted - x0) + y0;
  // An infinite value makes a NaN of the line that starts from it, but not of the one that ends there.
  const array line =
      where(isnan(from_left), where(y0 == y1 && !isnan(wanted), y0, slope * (wanted - x1) + y1), from_left);
  array result = where(wanted == x1, y1, where(wanted == x0, y0, line));
  if (outside.extrapolates && count > 1) return result;
  // Outside, the segment is the first or the last.
  return where(wanted < x0, outside.below.value_or(y0), where(wanted > x1, outside.above.value_or(y1), result));
}

array evaluate_polynomial(operand coefficients, operand x) {
  check_one_axis("evaluate_polynomial", "coefficients", coefficients.shape());
  const array factors(std::move(coefficients));
  const operand argument = std::move(x);
  const array sample = full({}, scalar(0).to(factors.type()), factors.device()) * argument;
  array result = full(sample.shape(), scalar(0).to(sample.type()), sample.device());
  for (std::int64_t k = 0; k < factors.size(); ++k) result = (k == 0 ? result : result * argument) + factors.at(0, k);
  return result;
}

}  // namespace ferry::nd
