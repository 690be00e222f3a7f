#pragma once

// Norms, which are real. Integers count as doubles. No norm overflows or underflows unless its value does.

#include <cstdint>
#include <vector>

#include <ferry/nd/array.hpp>

namespace ferry::nd {

/// For any p. An infinite one gives the largest or smallest magnitude, and zero counts the elements that are not zero.
array vector_norm(operand x, double p, const std::vector<int>& axes, bool keep_axes = false);

/// With NumPy's `ord` for each.
enum class matrix_norm_kind {
  frobenius,                ///< "fro"
  nuclear,                  ///< "nuc"
  largest_column_sum,       ///< 1
  smallest_column_sum,      ///< -1
  largest_row_sum,          ///< inf
  smallest_row_sum,         ///< -inf
  largest_singular_value,   ///< 2
  smallest_singular_value,  ///< -2
};

/// Over the last two axes.
array matrix_norm(operand x, matrix_norm_kind kind);

}  // namespace ferry::nd
