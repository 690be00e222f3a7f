#include <algorithm>
#include <limits>

#include <ferry/nd/axes.hpp>

#include "array/checks.hpp"
#include "array/libraries/blas.hpp"
#include "array/libraries/library_call.hpp"
#include "array/node.hpp"
#include "array/strides.hpp"

namespace ferry::nd {
namespace {

constexpr std::int64_t largest_int = std::numeric_limits<int>::max();

shape leading(const shape& sizes) { return {sizes.begin(), sizes.end() - 2}; }

shape joined(shape first, const shape& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

/// Small or thin products cost a library more to start than to do.
bool suits_blas(const array& a, std::int64_t rows, std::int64_t columns, std::int64_t depth) {
  const double work = static_cast<double>(rows) * static_cast<double>(columns) * static_cast<double>(depth);
  return a.type() >= dtype::float32 && std::min(rows, columns) > 1 && work >= 64 * 64 * 64 &&
         std::max({rows, columns, depth}) <= largest_int && has_blas(device_for_library(a.device(), a.type()));
}

/// CLBlast's kernels count an element's place in its buffer with an int.
bool fits_clblast(const array& a, const array& b, std::int64_t results) {
  const auto fits = [](const array& x) {
    const node_ptr given = operand(x).take();
    return x.size() <= largest_int &&
           (given->kind != node_kind::stored || place_range(given->places).end <= largest_int);
  };
  return a.device().state().info().speaks != runtime::language::opencl ||
         (results <= largest_int && fits(a) && fits(b));
}

/// cuBLAS reads a large matrix faster than a fused sum does. One that is still pending is better fused.
bool suits_blas_with_vector(const array& a, const array& b) {
  constexpr std::int64_t least_elements = 1 << 21;
  const node_ptr matrix = operand(a.size() > b.size() ? a : b).take();
  const runtime::device_state& device = a.device().state();
  return a.type() >= dtype::float32 && matrix->kind == node_kind::stored && matrix->shape.size() == 2 &&
         matrix->size() >= least_elements && std::ranges::min(matrix->shape) >= 256 &&
         std::ranges::max(matrix->shape) <= largest_int && std::ranges::count(matrix->places.strides, 1) == 1 &&
         std::ranges::min(matrix->places.strides) > 0 && device.info().speaks == runtime::language::cuda &&
         has_blas(device);
}

/// A stack of matrices, in a form that BLAS reads.
class matrix_stack {
 public:
  explicit matrix_stack(node_ptr x) : stored_(stored(std::move(x))) {
    if (!runs_along(1) && !runs_along(2)) stored_ = copy_of(stored_, row_major(stored_->shape));
  }

  void read_in(library_call& call) { handle_ = call.read(stored_); }
  void overwrite_in(library_call& call) { handle_ = call.overwrite(stored_); }

  blas_matrix at(const shape& stack, std::int64_t number) const {
    const layout& places = stored_->places;
    const layout wide = stretched(places, joined(stack, {places.shape.end() - 2, places.shape.end()}));
    std::int64_t offset = places.offset;
    for (std::size_t axis = stack.size(); axis-- > 0; number /= stack[axis])
      offset += number % stack[axis] * wide.strides[axis];
    return {handle_, offset, static_cast<int>(places.strides.end()[runs_along(1) ? -2 : -1]), !runs_along(1)};
  }

 private:
  /// `back` is 1 for the last axis, and 2 for the one before.
  bool runs_along(int back) const {
    const layout& places = stored_->places;
    const std::int64_t other = places.strides.end()[back - 3];
    return places.strides.end()[-back] == 1 && other >= places.shape.end()[-back] && other <= largest_int;
  }

  node_ptr stored_;
  runtime::memory_handle handle_ = nullptr;
};

array with_blas(const array& left, const array& right, const shape& stack, blas_product work) {
  runtime::device_state& device = device_for_library(left.device(), work.type);
  const node_ptr result = fresh_node(work.type, row_major(joined(stack, {work.rows, work.columns})), left.device());
  matrix_stack a(operand(left).take());
  matrix_stack b(operand(right).take());
  matrix_stack c(result);
  library_call call(device);
  a.read_in(call);
  b.read_in(call);
  c.overwrite_in(call);
  for (std::int64_t k = 0; k < count_of(stack); ++k) {
    work.a = a.at(stack, k);
    work.b = b.at(stack, k);
    work.c = c.at(stack, k);
    queue_product(device, work);
  }
  return to_array(result);
}

}  // namespace

array matmul(operand a, operand b) {
  const auto lock = lock_graph();
  const shape first = a.shape();
  const shape second = b.shape();
  if (first.empty() || second.empty() || first.back() != second[std::max<std::size_t>(second.size(), 2) - 2]) {
    refuse("matmul", "the shapes {} and {} do not multiply; the first needs a column for each row of the second",
           to_string(first), to_string(second));
  }
  // A stack times one matrix is one product with more rows.
  if (first.size() > 2 && second.size() == 2 && count_of(first) > 0) {
    const array rows = array(std::move(a)).reshape({-1, first.back()});
    return matmul(rows, std::move(b)).reshape(joined({first.begin(), first.end() - 1}, {second.back()}));
  }
  const dtype type = promote(a.type(), b.type());
  const std::int64_t depth = first.back();
  const array left = cast(std::move(a), type).reshape(first.size() == 1 ? shape{1, depth} : first);
  const array right = cast(std::move(b), type).reshape(second.size() == 1 ? shape{depth, 1} : second);
  check_home("matmul", operand(right).take(), left.device());
  const std::int64_t rows = left.shape().end()[-2];
  const std::int64_t columns = right.shape().back();
  const shape stack = checked_broadcast("matmul", leading(left.shape()), leading(right.shape()));
  const bool has_library =
      (suits_blas(left, rows, columns, depth) && fits_clblast(left, right, count_of(stack) * rows * columns)) ||
      (stack.empty() && suits_blas_with_vector(left, right));
  // A new axis would have a pending matrix stored first.
  if (!has_library && first.size() > 1 && second.size() == 1)
    return reduce(fold::sum, left * right.reshape({depth}), {-1});
  if (!has_library && first.size() == 1 && second.size() > 1)
    return reduce(fold::sum, left.reshape({depth, 1}) * right, {-2});
  const array product =
      has_library ? with_blas(left, right, stack,
                              {type, static_cast<int>(rows), static_cast<int>(columns), static_cast<int>(depth)})
                  : reduce(fold::sum,
                           left.reshape(joined(left.shape(), {1})) *
                               right.reshape(joined(leading(right.shape()), {1, depth, columns})),
                           {-2});
  shape sizes = stack;
  if (first.size() > 1) sizes.push_back(rows);
  if (second.size() > 1) sizes.push_back(columns);
  return product.reshape(std::move(sizes));
}

}  // namespace ferry::nd
