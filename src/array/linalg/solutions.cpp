// What follows from the factorisations: solutions, inverses, determinants and powers.
#include <optional>

#include <ferry/nd/axes.hpp>
#include <ferry/nd/matrices.hpp>

#include "array/checks.hpp"
#include "array/linalg/stacks.hpp"
#include "array/strides.hpp"

namespace ferry::nd {
namespace {

void require_same_rows(std::string_view function, const stack_shape& a, const stack_shape& b) {
  if (a.rows == b.rows) return;
  refuse(function, "the matrix has {} rows, and the right side {}; give them as many", a.rows, b.rows);
}

array solve_for(std::string_view function, array a, array b) {
  const stack_shape a_sizes(function, a.shape());
  stack_shape sizes(function, b.shape());
  a_sizes.require_square(function);
  require_same_rows(function, a_sizes, sizes);
  check_home(function, operand(b).take(), a.device());
  sizes.leading = checked_broadcast(function, a_sizes.leading, sizes.leading);
  const dtype type = promote(inexact_type(a.type()), inexact_type(b.type()));
  const packed_lu packed(copied_matrices(std::move(a), type, sizes.with({sizes.rows, sizes.rows})));
  const node_ptr x = copied_matrices(std::move(b), type, sizes.with({sizes.rows, sizes.columns}));
  if (x->size() > 0) {
    solver_call call(x->device());
    call->getrs(call.matrices(packed.factors), call.vectors(packed.pivots), call.matrices(x));
  }
  // Only now, so that the device does not rest between the two steps.
  check_status(function, to_array(packed.status), "is singular", "use least squares, or the pseudo-inverse");
  return to_array(x);
}

/// The determinant is the product of the diagonal, times `parity`, which is 1 or -1.
struct factored_determinant {
  array diagonal;
  array parity;

  log_determinant logarithm() const {
    return {reduce(fold::product, sign(diagonal), {-1}) * parity, reduce(fold::sum, log(abs(diagonal)), {-1})};
  }
};

factored_determinant factor_determinant(operand a) {
  const auto lock = lock_graph();
  const stack_shape sizes("det", a.shape());
  sizes.require_square("det");
  const dtype type = inexact_type(a.type());
  const packed_lu packed(copied_matrices(std::move(a), type, sizes.with({sizes.rows, sizes.rows})));
  const array is_swapped = operand(packed.pivots) != iota({sizes.rows}, packed.factors->device()) + 1;
  return {diagonal(to_array(packed.factors)), reduce(fold::product, 1 - 2 * cast(is_swapped, part_type(type)), {-1})};
}

/// Each matrix has one more axis of size 1 in that place, which is -1 or -2.
array with_new_axis(const array& vectors, int place) {
  shape sizes = vectors.shape();
  sizes.insert(sizes.end() + place + 1, 1);
  return vectors.reshape(std::move(sizes));
}

/// Whether each singular value counts.
array above_cutoff(const array& values, operand cutoff) {
  if (values.shape().back() == 0) return values > 0;
  return values > with_new_axis(values.at(-1, 0) * std::move(cutoff), -1);
}

}  // namespace

array solve(operand a, operand b) {
  const auto lock = lock_graph();
  return solve_for("solve", array(std::move(a)), array(std::move(b)));
}

array inverse(operand a) {
  const auto lock = lock_graph();
  stack_shape("inverse", a.shape()).require_square("inverse");
  array given(std::move(a));
  array identity = identity_matrices(inexact_type(given.type()), given.shape(), given.device());
  return solve_for("inverse", std::move(given), std::move(identity));
}

log_determinant signed_log_determinant(operand a) { return factor_determinant(std::move(a)).logarithm(); }

array determinant(operand a) {
  const factored_determinant factored = factor_determinant(std::move(a));
  // The plain product is the more exact, unless a part of it left the range of its type.
  const array product = reduce(fold::product, factored.diagonal, {-1}) * factored.parity;
  const auto [unit, log_abs] = factored.logarithm();
  const array size = exp(log_abs);
  const array estimate = unit * size;
  const double slack = part_type(product.type()) == dtype::float32 ? 1e-3 : 1e-9;
  return where(isfinite(size) && abs(product - estimate) <= size * slack, product, estimate);
}

least_squares_fit least_squares(operand a, operand b, double cutoff) {
  require_same_rows("least_squares", {"least_squares", a.shape()}, {"least_squares", b.shape()});
  const dtype type = promote(inexact_type(a.type()), inexact_type(b.type()));
  auto [u, values, vh] = svd(cast(std::move(a), type));
  const array counts = above_cutoff(values, cutoff);
  const array parts = matmul(adjoint(u), cast(std::move(b), type)) / with_new_axis(values, -1);
  array x = matmul(adjoint(vh), where(with_new_axis(counts, -1), parts, 0));
  return {std::move(x), reduce(fold::sum, cast(counts, dtype::int64), {-1}), std::move(values)};
}

array pseudo_inverse(operand a, operand cutoff) {
  const auto [u, values, vh] = svd(std::move(a));
  const array reciprocals = where(above_cutoff(values, std::move(cutoff)), 1 / values, 0);
  return matmul(adjoint(vh) * with_new_axis(reciprocals, -2), adjoint(u));
}

array matrix_power(operand a, std::int64_t exponent) {
  stack_shape("matrix_power", a.shape()).require_square("matrix_power");
  array square = exponent < 0 ? inverse(std::move(a)) : array(std::move(a));
  std::optional<array> power;
  auto bits = static_cast<std::uint64_t>(exponent);
  for (bits = exponent < 0 ? -bits : bits; bits != 0; bits /= 2) {
    if (bits % 2 == 1) power = power ? matmul(*power, square) : square;
    if (bits > 1) square = matmul(square, square);
  }
  return power ? std::move(*power) : identity_matrices(square.type(), square.shape(), square.device());
}

}  // namespace ferry::nd
