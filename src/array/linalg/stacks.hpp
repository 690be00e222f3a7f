// Stacks of matrices on their way to a solver, and back.
#pragma once

#include <algorithm>
#include <string_view>

#include "array/linalg/solver.hpp"
#include "support/os/allocations.hpp"

namespace ferry::nd {

/// Solvers count in 32 bits.
void require_countable(std::string_view function, std::int64_t rows, std::int64_t columns);

/// The sizes of a stack, checked for the function that the user called.
struct stack_shape {
  stack_shape(std::string_view function, const shape& sizes);

  void require_square(std::string_view function) const;
  std::int64_t least() const { return std::min(rows, columns); }
  /// The leading axes, and then these.
  shape with(const shape& last) const;

  shape leading;
  std::int64_t rows;
  std::int64_t columns;
};

/// These give stacks as a solver takes them, which no array has seen.
node_ptr fresh_matrices(dtype type, const shape& sizes, const device& home);
node_ptr copied_matrices(operand x, dtype type, const shape& sizes);
node_ptr fresh_vectors(dtype type, const shape& sizes, const device& home);

/// Lends stacks to the solver of their home. Its methods take what the functions above give.
class solver_call {
 public:
  /// With `on_host`, LAPACK serves a CUDA device too.
  explicit solver_call(const device& home, bool on_host = false);

  solver* operator->() const { return solver_.get(); }

  dense_stack matrices(const node_ptr& x) { return stack_at(*x, 2, call_.update(x)); }
  dense_stack vectors(const node_ptr& x) { return stack_at(*x, 1, call_.update(x)); }
  /// These are for results. A null node gives a stack with no data.
  dense_stack new_matrices(const node_ptr& x) { return x ? stack_at(*x, 2, call_.overwrite(x)) : dense_stack{}; }
  dense_stack new_vectors(const node_ptr& x) { return stack_at(*x, 1, call_.overwrite(x)); }
  int* new_status(const node_ptr& x) { return static_cast<int*>(call_.overwrite(x)); }

 private:
  static dense_stack stack_at(const node& x, int rank, void* data);

  runtime::library_scope scope_;
  library_call call_;
  std::unique_ptr<solver> solver_;
};

/// Throws linalg_error for the first matrix whose status is not zero. This waits for the device.
void check_status(std::string_view function, const array& status, std::string_view problem, std::string_view cure);

/// The matrices as getrf leaves them. Empty ones have a status of zero.
struct packed_lu {
  explicit packed_lu(node_ptr copied);

  node_ptr factors;
  node_ptr pivots;
  node_ptr status;
};

array identity_matrices(dtype type, const shape& sizes, const device& home);
/// The conjugate transpose of each matrix.
array adjoint(const array& a);

}  // namespace ferry::nd
