#pragma once

// Linear algebra. The last two axes are a matrix, and any before them make a stack of matrices. Integers count as
// doubles. CUDA devices use cuSOLVER; the host uses LAPACK, and does the work of OpenCL devices too.

#include <cstdint>

#include <ferry/nd/array.hpp>

namespace ferry::nd {

/// A matrix is singular or not positive definite, or an iteration did not converge.
class linalg_error : public argument_error {
 public:
  using argument_error::argument_error;
};

enum class triangle { lower, upper };

/// The rows of the matrix, taken in the order of `rows`, are `lower` times `upper`.
struct lu_factors {
  array lower;
  array upper;
  array rows;
};

struct cholesky_factor {
  array lower;
  /// For each matrix, as int32: zero, or the order of its first leading minor that is not positive definite.
  array failed_order;
};

struct qr_factors {
  array q;
  array r;
};

struct svd_factors {
  array u;
  array values;  ///< descending
  array vh;      ///< the conjugate transpose of V
};

struct eigensystem {
  array values;
  array vectors;  ///< as columns, of length 1
};

struct least_squares_fit {
  array x;
  array rank;  ///< int64
  array singular_values;
};

/// The determinant is `sign * exp(log_abs)`.
struct log_determinant {
  array sign;
  array log_abs;
};

/// The x of a x = b, where b is a stack of matrices too. Throws linalg_error if a pivot is zero.
array solve(operand a, operand b);
/// Throws linalg_error if a pivot is zero.
array inverse(operand a);
array determinant(operand a);
log_determinant signed_log_determinant(operand a);
/// The shortest x that brings a x closest to b. Singular values up to `cutoff` times the largest count as zero.
least_squares_fit least_squares(operand a, operand b, double cutoff);
/// `cutoff` is as for least_squares, and broadcasts over the stack.
array pseudo_inverse(operand a, operand cutoff);
/// A negative exponent inverts the matrix.
array matrix_power(operand a, std::int64_t exponent);

lu_factors lu(operand a);
/// Reads only the lower triangle, and throws linalg_error unless the matrix is positive definite.
array cholesky(operand a);
cholesky_factor try_cholesky(operand a);
/// With `is_complete`, q is square.
qr_factors qr(operand a, bool is_complete = false);
/// With `is_complete`, u and vh are square.
svd_factors svd(operand a, bool is_complete = false);
array singular_values(operand a);

/// Of a Hermitian matrix, of which only one triangle is read. The values are real, and ascend.
eigensystem hermitian_eigen(operand a, triangle read = triangle::lower);
array hermitian_eigenvalues(operand a, triangle read = triangle::lower);
/// Of any square matrix. The results are complex, and every device leaves this work to the host's LAPACK.
eigensystem eigen(operand a);
array eigenvalues(operand a);

}  // namespace ferry::nd
