// LU, Cholesky, QR, the SVD and eigenvalues.
#include <numeric>
#include <utility>

#include <ferry/nd/axes.hpp>
#include <ferry/nd/matrices.hpp>
#include <ferry/nd/padding.hpp>

#include "array/checks.hpp"
#include "array/linalg/stacks.hpp"
#include "array/strides.hpp"

namespace ferry::nd {
namespace {

node_ptr copied_matrices(const array& a) { return copied_matrices(a, inexact_type(a.type()), a.shape()); }

/// An iteration on such values may never end, and LAPACK's reference code stops the process.
void require_finite(std::string_view function, const array& a) {
  if (!reduce(fold::all, isfinite(a)).item().as<bool>())
    refuse<linalg_error>(function, "the matrix has an infinity or a NaN; replace those first");
}

void check_converged(std::string_view function, const node_ptr& status) {
  check_status(function, to_array(status), "did not converge", "scale it, or use doubles");
}

/// A pivot names the row with which each was swapped in turn, from one.
array rows_from_pivots(const array& pivots, const stack_shape& sizes) {
  const std::vector<std::int32_t> swaps = pivots.to_host<std::int32_t>();
  std::vector<std::int64_t> rows(count_of(sizes.with({sizes.rows})));
  for (std::int64_t k = 0; k < count_of(sizes.leading); ++k) {
    const auto order = rows.begin() + k * sizes.rows;
    std::iota(order, order + sizes.rows, 0);
    for (std::int64_t row = 0; row < sizes.least(); ++row) {
      const std::int64_t other = swaps[k * sizes.least() + row] - 1;
      if (other < 0 || other >= sizes.rows) refuse<linalg_error>("lu", "a column has no pivot; replace its NaNs first");
      std::swap(order[row], order[other]);
    }
  }
  return array::from_host(rows, sizes.with({sizes.rows}), pivots.device());
}

struct svd_nodes {
  node_ptr u;
  node_ptr values;
  node_ptr vh;
};

/// R on and above the diagonal, and below it the reflectors that make Q. No matrix is empty.
class packed_qr {
 public:
  explicit packed_qr(const node_ptr& copied)
      : sizes_("qr", copied->shape),
        scales_(fresh_vectors(copied->type, sizes_.with({sizes_.least()}), copied->device())),
        factors_(factor(copied, scales_)) {}

  array r(std::int64_t rows) const { return upper_triangle(factors_.slice(-2, 0, rows)); }

  /// The solver makes Q in the place of its reflectors. A complete one may have more columns than those.
  array q(std::int64_t columns) const {
    const shape none(factors_.rank(), 0);
    shape added = none;
    added.back() = columns - sizes_.least();
    const node_ptr made = copied_matrices(pad(factors_.slice(-1, 0, sizes_.least()), none, added));
    {
      solver_call call(factors_.device());
      call->orgqr(call.matrices(made), call.vectors(scales_));
    }
    return to_array(made);
  }

 private:
  static array factor(const node_ptr& copied, const node_ptr& scales) {
    {
      solver_call call(copied->device());
      call->geqrf(call.matrices(copied), call.new_vectors(scales));
    }
    return to_array(copied);
  }

  stack_shape sizes_;
  node_ptr scales_;
  array factors_;
};

svd_nodes svd_by_solver(const array& a, singular_vectors job) {
  const stack_shape sizes("svd", a.shape());
  const dtype type = inexact_type(a.type());
  const shape u_sizes = sizes.with({sizes.rows, job == singular_vectors::all ? sizes.rows : sizes.columns});
  const shape vh_sizes = sizes.with({sizes.columns, sizes.columns});
  svd_nodes found{.values = fresh_vectors(part_type(type), sizes.with({sizes.columns}), a.device())};
  if (job != singular_vectors::none) {
    require_countable("svd", sizes.rows, u_sizes.back());
    found.u = a.size() == 0 ? operand(identity_matrices(type, u_sizes, a.device())).take()
                            : fresh_matrices(type, u_sizes, a.device());
    found.vh = fresh_matrices(type, vh_sizes, a.device());
  }
  if (a.size() == 0) return found;
  const node_ptr copy = copied_matrices(a);
  require_finite("svd", to_array(copy));
  const node_ptr status = fresh_vectors(dtype::int32, sizes.leading, a.device());
  {
    solver_call call(a.device());
    call->gesvd(call.matrices(copy), job, call.new_vectors(found.values), call.new_matrices(found.u),
                call.new_matrices(found.vh), call.new_status(status));
  }
  check_converged("svd", status);
  return found;
}

/// cuSOLVER asks for room for a complete U whatever the job, so a very tall matrix is first reduced to its R.
svd_nodes svd_of_tall(const array& a, singular_vectors job) {
  constexpr std::int64_t most_rows = 1024;
  const stack_shape sizes("svd", a.shape());
  if (job == singular_vectors::all || a.size() == 0 || sizes.rows <= std::max(most_rows, 2 * sizes.columns))
    return svd_by_solver(a, job);
  const node_ptr copy = copied_matrices(a);
  require_finite("svd", to_array(copy));
  const packed_qr packed(copy);
  svd_nodes found = svd_by_solver(packed.r(sizes.columns), job);
  if (found.u != nullptr) found.u = operand(matmul(packed.q(sizes.columns), to_array(found.u))).take();
  return found;
}

eigensystem hermitian_eigensystem(const array& a, triangle read, bool with_vectors) {
  const stack_shape sizes("eigh", a.shape());
  sizes.require_square("eigh");
  const node_ptr copy = copied_matrices(read == triangle::lower ? lower_triangle(a) : upper_triangle(a));
  const node_ptr values = fresh_vectors(part_type(copy->type), sizes.with({sizes.rows}), a.device());
  if (a.size() > 0) {
    require_finite("eigh", to_array(copy));
    const node_ptr status = fresh_vectors(dtype::int32, sizes.leading, a.device());
    {
      solver_call call(a.device());
      call->heevd(call.matrices(copy), read, with_vectors, call.new_vectors(values), call.new_status(status));
    }
    check_converged("eigh", status);
  }
  return {to_array(values), to_array(copy)};
}

/// The vectors are null unless they are asked for.
std::pair<node_ptr, node_ptr> general_eigensystem(const array& a, bool with_vectors) {
  const stack_shape sizes("eig", a.shape());
  sizes.require_square("eig");
  const node_ptr copy = copied_matrices(a);
  const dtype type = promote(copy->type, dtype::complex64);
  const node_ptr values = fresh_vectors(type, sizes.with({sizes.rows}), a.device());
  const node_ptr vectors = with_vectors ? fresh_matrices(type, a.shape(), a.device()) : nullptr;
  if (a.size() > 0) {
    require_finite("eig", to_array(copy));
    const node_ptr status = fresh_vectors(dtype::int32, sizes.leading, a.device());
    {
      solver_call call(a.device(), true);
      lapack_geev(call.matrices(copy), call.new_vectors(values), call.new_matrices(vectors), call.new_status(status));
    }
    check_converged("eig", status);
  }
  return {values, vectors};
}

}  // namespace

lu_factors lu(operand a) {
  const auto lock = lock_graph();
  const stack_shape sizes("lu", a.shape());
  const packed_lu packed(copied_matrices(array(std::move(a))));
  const array factors = to_array(packed.factors);
  const array left = factors.slice(-1, 0, sizes.least());
  return {lower_triangle(left, -1) + identity_matrices(left.type(), left.shape(), left.device()),
          upper_triangle(factors.slice(-2, 0, sizes.least())), rows_from_pivots(to_array(packed.pivots), sizes)};
}

cholesky_factor try_cholesky(operand a) {
  const auto lock = lock_graph();
  const stack_shape sizes("cholesky", a.shape());
  sizes.require_square("cholesky");
  const node_ptr copy = copied_matrices(array(std::move(a)));
  if (copy->size() == 0) return {to_array(copy), full(sizes.leading, 0, copy->device())};
  const node_ptr status = fresh_vectors(dtype::int32, sizes.leading, copy->device());
  {
    solver_call call(copy->device());
    call->potrf(call.matrices(copy), call.new_status(status));
  }
  return {lower_triangle(operand(copy)), to_array(status)};
}

array cholesky(operand a) {
  cholesky_factor found = try_cholesky(std::move(a));
  check_status("cholesky", found.failed_order, "is not positive definite", "use lu or eigh");
  return std::move(found.lower);
}

qr_factors qr(operand a, bool is_complete) {
  const auto lock = lock_graph();
  const stack_shape sizes("qr", a.shape());
  const node_ptr copy = copied_matrices(array(std::move(a)));
  const device& home = copy->device();
  const std::int64_t inner = is_complete ? sizes.rows : sizes.least();
  require_countable("qr", sizes.rows, inner);
  if (copy->size() == 0) {
    return {identity_matrices(copy->type, sizes.with({sizes.rows, inner}), home),
            full(sizes.with({inner, sizes.columns}), scalar(0).to(copy->type), home)};
  }
  const packed_qr packed(copy);
  return {packed.q(inner), packed.r(inner)};
}

svd_factors svd(operand a, bool is_complete) {
  const auto lock = lock_graph();
  const stack_shape sizes("svd", a.shape());
  const array given(std::move(a));
  const singular_vectors job = is_complete ? singular_vectors::all : singular_vectors::some;
  if (sizes.rows >= sizes.columns) {
    const svd_nodes found = svd_of_tall(given, job);
    return {to_array(found.u), to_array(found.values), to_array(found.vh)};
  }
  const svd_nodes found = svd_of_tall(adjoint(given), job);
  return {adjoint(to_array(found.vh)), to_array(found.values), adjoint(to_array(found.u))};
}

array singular_values(operand a) {
  const auto lock = lock_graph();
  const stack_shape sizes("svd", a.shape());
  const array given(std::move(a));
  return to_array(svd_of_tall(sizes.rows >= sizes.columns ? given : adjoint(given), singular_vectors::none).values);
}

eigensystem hermitian_eigen(operand a, triangle read) {
  const auto lock = lock_graph();
  return hermitian_eigensystem(array(std::move(a)), read, true);
}

array hermitian_eigenvalues(operand a, triangle read) {
  const auto lock = lock_graph();
  return hermitian_eigensystem(array(std::move(a)), read, false).values;
}

eigensystem eigen(operand a) {
  const auto lock = lock_graph();
  const auto [values, vectors] = general_eigensystem(array(std::move(a)), true);
  return {to_array(values), to_array(vectors)};
}

array eigenvalues(operand a) {
  const auto lock = lock_graph();
  return to_array(general_eigensystem(array(std::move(a)), false).first);
}

}  // namespace ferry::nd
