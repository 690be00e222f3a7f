#pragma once

// Elements that are chosen by other arrays. A negative index counts from the end, and one outside throws index_error
// before anything is written.

#include <vector>

#include <ferry/nd/axes.hpp>

namespace ferry::nd {

/// The indices broadcast together, and stand for consecutive axes from `first_axis`. Their shape replaces those axes.
/// One array of bools alone is a mask, which stands for its nonzero().
array gather(operand x, std::vector<operand> indices, int first_axis = 0);
/// Writes where gather() reads. Of equal indices, the last wins.
void scatter(array& to, std::vector<operand> indices, operand values, int first_axis = 0);
/// Folds each value, cast to the type of `to`, into the element that gather() reads, also where indices repeat.
void scatter_reduce(fold how, array& to, std::vector<operand> indices, operand values, int first_axis = 0);
/// `indices` has the rank of x, and chooses along the axis only.
array take_along(operand x, operand indices, int axis);

/// The places, in row-major order, of the elements that are not zero.
array flat_nonzero(operand x);
/// The same, as one array of indices for each axis.
std::vector<array> nonzero(operand x);

array concatenate(std::vector<operand> parts, int axis = 0);

}  // namespace ferry::nd
