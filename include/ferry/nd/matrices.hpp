#pragma once

// Parts of matrices, and products other than matmul. A positive offset names a diagonal above the main one.

#include <cstdint>
#include <string_view>
#include <vector>

#include <ferry/nd/array.hpp>

namespace ferry::nd {

/// A view. The two axes go, and the diagonal becomes the last.
array diagonal(const array& x, std::int64_t offset = 0, int row_axis = -2, int column_axis = -1);
/// The sum of that diagonal, in the type of x.
array trace(operand x, std::int64_t offset = 0, int row_axis = -2, int column_axis = -1);
/// The last axis becomes a diagonal of a matrix of zeros. A negative size stands for that of the least square matrix.
array diagonal_matrix(operand values, std::int64_t offset = 0, std::int64_t rows = -1, std::int64_t columns = -1);
/// Of the last two axes: the elements on that diagonal and below or above it, and zeros elsewhere.
array lower_triangle(operand x, std::int64_t offset = 0);
array upper_triangle(operand x, std::int64_t offset = 0);

/// Each element of a times each of b. The result has the axes of a, and then those of b.
array outer(operand a, operand b);
/// The one with fewer axes gets leading ones of size 1.
array kronecker(operand a, operand b);
/// Along an axis of size 3, counted in the shape to which the two broadcast.
array cross(operand a, operand b, int axis = -1);

/// Einstein's summation in NumPy's notation, such as "ij,jk->ik" or "...ii". The cheapest pair is contracted first, by
/// matmul where it is one. A single operand that needs no sum gives a view.
array einsum(std::string_view subscripts, const std::vector<const array*>& operands);

}  // namespace ferry::nd
