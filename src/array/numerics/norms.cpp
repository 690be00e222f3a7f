#include <cmath>
#include <limits>

#include <ferry/nd/linalg.hpp>
#include <ferry/nd/norms.hpp>

#include "array/numerics/parts.hpp"

namespace ferry::nd {
namespace {

array sum_of_powers(const array& x, double p, const std::vector<int>& axes, bool keep_axes) {
  return reduce(fold::sum, p == 2 ? squared_magnitude(x) : pow(abs(x), p), axes, keep_axes);
}

array root_of_sum(const array& sums, double p) { return p == 2 ? sqrt(sums) : pow(sums, 1 / p); }

/// Whether no sum overflowed, or is so small that what underflowed could matter. This waits for the device.
bool kept_their_digits(const array& sums, std::int64_t terms) {
  const bool is_single = sums.type() == dtype::float32;
  const double least = static_cast<double>(terms) * (is_single ? 0x1p-100 : 0x1p-960);
  if (sums.size() != 1) return reduce(fold::all, sums >= least && isfinite(sums)).item().as<bool>();
  const auto only = sums.item().as<double>();
  return only >= least && std::isfinite(only);
}

/// The largest of nothing is zero, since these are magnitudes.
array extreme_magnitude(bool is_largest, const array& magnitudes, const std::vector<int>& axes, bool keep_axes) {
  const fold how = !is_largest ? fold::min : magnitudes.size() == 0 ? fold::sum : fold::max;
  return reduce(how, magnitudes, axes, keep_axes);
}

}  // namespace

array vector_norm(operand x, double p, const std::vector<int>& axes, bool keep_axes) {
  if (std::isnan(p)) refuse("norm", "its order is NaN; give a number, or an infinity");
  const std::vector<int> along = checked_axes("norm", axes, x.shape());
  const array values = as_inexact(std::move(x));
  if (std::isinf(p)) return extreme_magnitude(p > 0, abs(values), along, keep_axes);
  if (p == 0)
    return cast(reduce(fold::sum, cast(values != 0, dtype::int64), along, keep_axes), part_type(values.type()));
  if (p == 1) return reduce(fold::sum, abs(values), along, keep_axes);
  // Most norms need no scale, and so only one pass.
  const array sums = sum_of_powers(values, p, along, keep_axes);
  if (values.size() == 0 || kept_their_digits(sums, values.size() / sums.size())) return root_of_sum(sums, p);
  const array dominant = extreme_magnitude(p > 0, abs(values), along, true);
  const array scale = where(dominant > 0 && isfinite(dominant), dominant, 1);
  return scale.reshape(sums.shape()) * root_of_sum(sum_of_powers(values / scale, p, along, keep_axes), p);
}

array matrix_norm(operand x, matrix_norm_kind kind) {
  using enum matrix_norm_kind;
  check_matrices("norm", x.shape());
  const array values = as_inexact(std::move(x));
  if (kind == frobenius) return vector_norm(values, 2, {-2, -1});
  if (kind >= largest_column_sum && kind <= smallest_row_sum) {
    const array sums = vector_norm(values, 1, {kind <= smallest_column_sum ? -2 : -1});
    return extreme_magnitude(kind == largest_column_sum || kind == largest_row_sum, sums, {-1}, false);
  }
  // LAPACK takes only finite matrices. The norm of any other is NaN if it has one, and else infinite.
  const array largest = vector_norm(values, std::numeric_limits<double>::infinity(), {-2, -1});
  const array singular = singular_values(where(isfinite(values), values, 0));
  if (kind == smallest_singular_value) {
    return where(isfinite(largest), extreme_magnitude(false, singular, {-1}, false),
                 std::numeric_limits<double>::quiet_NaN());
  }
  return where(isfinite(largest),
               kind == nuclear ? reduce(fold::sum, singular, {-1}) : extreme_magnitude(true, singular, {-1}, false),
               largest);
}

}  // namespace ferry::nd
