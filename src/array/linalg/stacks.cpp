#include "array/linalg/stacks.hpp"

#include <algorithm>
#include <limits>

#include "array/checks.hpp"
#include "array/strides.hpp"
#include "runtime/devices/registry.hpp"

namespace ferry::nd {
namespace {

layout column_major_matrices(const shape& sizes) {
  layout places = row_major(sizes);
  places.strides.end()[-2] = 1;
  places.strides.back() = sizes.end()[-2];
  return places;
}

runtime::device_state& device_of_solver(const device& home, bool on_host) {
  return home.state().info().speaks == runtime::language::cuda && !on_host ? home.state() : runtime::host_device();
}

}  // namespace

void require_countable(std::string_view function, std::int64_t rows, std::int64_t columns) {
  if (count_of({rows, columns}) <= std::numeric_limits<int>::max()) return;
  refuse(function, "it would need a matrix of {} by {}, and the limit is 2^31 elements; use a smaller one", rows,
         columns);
}

stack_shape::stack_shape(std::string_view function, const shape& sizes) {
  if (sizes.size() < 2)
    refuse<linalg_error>(function, "the shape {} is no matrix; give at least two axes", to_string(sizes));
  leading.assign(sizes.begin(), sizes.end() - 2);
  rows = sizes.end()[-2];
  columns = sizes.back();
  require_countable(function, rows, columns);
}

void stack_shape::require_square(std::string_view function) const {
  if (rows != columns) refuse<linalg_error>(function, "the matrix is {} by {}; give a square one", rows, columns);
}

shape stack_shape::with(const shape& last) const {
  shape sizes = leading;
  sizes.insert(sizes.end(), last.begin(), last.end());
  return sizes;
}

node_ptr fresh_matrices(dtype type, const shape& sizes, const device& home) {
  return fresh_node(type, column_major_matrices(sizes), home);
}

node_ptr copied_matrices(operand x, dtype type, const shape& sizes) {
  return copy_of(converted(with_home(std::move(x)), type), column_major_matrices(sizes));
}

node_ptr fresh_vectors(dtype type, const shape& sizes, const device& home) {
  return fresh_node(type, row_major(sizes), home);
}

solver_call::solver_call(const device& home, bool on_host)
    : call_(device_of_solver(home, on_host)),
      solver_(call_.device().is_host() ? lapack_solver() : cuda_solver(call_)) {}

dense_stack solver_call::stack_at(const node& x, int rank, void* data) {
  const std::int64_t rows = x.shape.end()[-rank];
  const std::int64_t columns = rank == 2 ? x.shape.back() : 1;
  return {x.type, static_cast<int>(rows), static_cast<int>(columns), x.size() / (rows * columns), data};
}

void check_status(std::string_view function, const array& status, std::string_view problem, std::string_view cure) {
  const std::vector<std::int32_t> codes = status.to_host<std::int32_t>();
  const auto failed = std::ranges::find_if(codes, [](std::int32_t code) { return code != 0; });
  if (failed == codes.end()) return;
  const std::string which =
      status.rank() == 0 ? "the matrix" : fmt::format("matrix {} of the stack", failed - codes.begin());
  refuse<linalg_error>(function, "{} {}; {}", which, problem, cure);
}

packed_lu::packed_lu(node_ptr copied) : factors(std::move(copied)) {
  const stack_shape sizes("lu", factors->shape);
  const device& home = factors->device();
  pivots = fresh_vectors(dtype::int32, sizes.with({sizes.least()}), home);
  if (factors->size() == 0) {
    status = constant_node(0, sizes.leading, home);
    return;
  }
  status = fresh_vectors(dtype::int32, sizes.leading, home);
  solver_call call(home);
  call->getrf(call.matrices(factors), call.new_vectors(pivots), call.new_status(status));
}

array identity_matrices(dtype type, const shape& sizes, const device& home) {
  layout diagonal_offsets{sizes, shape(sizes.size(), 0)};
  diagonal_offsets.strides.end()[-2] = -1;
  diagonal_offsets.strides.back() = 1;
  return cast(operand(places_node(diagonal_offsets, home)) == 0, type);
}

array adjoint(const array& a) {
  std::vector<int> axes = all_axes(a.shape());
  std::swap(axes.end()[-2], axes.back());
  return is_complex(a.type()) ? conj(a.permute(axes)) : a.permute(axes);
}

}  // namespace ferry::nd
