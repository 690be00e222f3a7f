#pragma once

// Work along the axes of an array. A pending operand is computed inside it, with no temporary.

#include <vector>

#include <ferry/nd/array.hpp>

namespace ferry::nd {

/// `min` and `max` give NaN if they meet one; `fmin` and `fmax` skip it. `any` and `all` give bool, and the others the
/// type of the elements.
enum class fold { sum, product, min, max, fmin, fmax, any, all };

struct values_and_places {
  array values;
  array places;  ///< int64, along the axis; over several axes, in their row-major order
};

/// Over all axes.
array reduce(fold how, operand x);
array reduce(fold how, operand x, const std::vector<int>& axes, bool keep_axes = false);
/// The first of equal extremes wins.
values_and_places arg_reduce(fold how, operand x, const std::vector<int>& axes, bool keep_axes = false);

/// Inclusive.
array scan(fold how, operand x, int axis);
values_and_places arg_scan(fold how, operand x, int axis);

/// Stable, with NaNs last in either direction.
array sort(operand x, int axis = -1, bool descending = false);
values_and_places arg_sort(operand x, int axis = -1, bool descending = false);
/// For each value, the first place in `sorted` where it could go; or the last, `from_right`.
array search_sorted(operand sorted, operand values, bool from_right = false);

/// As NumPy's: leading axes broadcast, and a vector counts as a row on the left and a column on the right.
array matmul(operand a, operand b);

}  // namespace ferry::nd
