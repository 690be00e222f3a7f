#include <ferry/nd/indexing.hpp>
#include <ferry/nd/matrices.hpp>

#include "array/numerics/parts.hpp"

namespace ferry::nd {
namespace {

/// The offset of the diagonal on which each element of a matrix lies.
array diagonal_offsets(std::string_view function, const array& x) {
  check_matrices(function, x.shape());
  return to_array(places_node({{x.shape().end() - 2, x.shape().end()}, {-1, 1}}, x.device()));
}

}  // namespace

array diagonal(const array& x, std::int64_t offset, int row_axis, int column_axis) {
  check_matrices("diagonal", x.shape());
  const std::vector<int> axes{checked_axis("diagonal", row_axis, x.shape()),
                              checked_axis("diagonal", column_axis, x.shape())};
  checked_axes("diagonal", axes, x.shape());
  const layout plane = permuted(x.layout(), axes);
  offset = std::clamp(offset, -plane.shape[0], plane.shape[1]);
  const std::int64_t first_row = std::max<std::int64_t>(-offset, 0);
  const std::int64_t first_column = std::max<std::int64_t>(offset, 0);
  layout places = permuted(x.layout(), other_axes(x.shape(), axes));
  places.shape.push_back(std::min(plane.shape[0] - first_row, plane.shape[1] - first_column));
  places.strides.push_back(plane.strides[0] + plane.strides[1]);
  if (count_of(places.shape) > 0) places.offset += first_row * plane.strides[0] + first_column * plane.strides[1];
  return x.with_layout(std::move(places));
}

array trace(operand x, std::int64_t offset, int row_axis, int column_axis) {
  return reduce(fold::sum, diagonal(array(std::move(x)), offset, row_axis, column_axis), {-1});
}

array diagonal_matrix(operand values, std::int64_t offset, std::int64_t rows, std::int64_t columns) {
  const array given(std::move(values));
  if (given.rank() == 0) refuse("diagonal_matrix", "the values have no axes; reshape them to one");
  shape sizes = given.shape();
  const std::int64_t count = sizes.back();
  constexpr std::int64_t too_far = std::int64_t{1} << 60;
  const std::int64_t side = count + std::abs(std::clamp(offset, -too_far, too_far));
  sizes.back() = rows < 0 ? side : rows;
  sizes.push_back(columns < 0 ? side : columns);
  array result = full(sizes, scalar(0).to(given.type()), given.device());
  const array line = diagonal(result, offset);
  if (line.shape().back() < count) {
    refuse("diagonal_matrix", "{} values do not fit on diagonal {} of the shape {}; give a larger matrix", count,
           offset, to_string(sizes));
  }
  line.slice(-1, 0, count).assign(given);
  return result;
}

array lower_triangle(operand x, std::int64_t offset) {
  const array given(std::move(x));
  return where(diagonal_offsets("lower_triangle", given) <= offset, given, false);
}

array upper_triangle(operand x, std::int64_t offset) {
  const array given(std::move(x));
  return where(diagonal_offsets("upper_triangle", given) >= offset, given, false);
}

array outer(operand a, operand b) {
  shape sizes = a.shape();
  sizes.resize(sizes.size() + b.shape().size(), 1);
  if (a.shape().empty()) return std::move(a) * std::move(b);
  return array(std::move(a)).reshape(std::move(sizes)) * std::move(b);
}

array kronecker(operand a, operand b) {
  if (a.shape().empty() || b.shape().empty()) return std::move(a) * std::move(b);
  const auto rank = static_cast<int>(std::max(a.shape().size(), b.shape().size()));
  const array blocks = with_rank(array(std::move(a)), rank);
  const array block = with_rank(array(std::move(b)), rank);
  shape slow;
  shape fast;
  shape sizes;
  for (const int axis : all_axes(block.shape())) {
    slow.insert(slow.end(), {blocks.shape()[axis], 1});
    fast.insert(fast.end(), {1, block.shape()[axis]});
    sizes.push_back(count_of({blocks.shape()[axis], block.shape()[axis]}));
  }
  return (blocks.reshape(std::move(slow)) * block.reshape(std::move(fast))).reshape(std::move(sizes));
}

array cross(operand a, operand b, int axis) {
  const shape sizes = checked_broadcast("cross", a.shape(), b.shape());
  axis = checked_axis("cross", axis, sizes);
  const array left = with_rank(array(std::move(a)), static_cast<int>(sizes.size()));
  const array right = with_rank(array(std::move(b)), static_cast<int>(sizes.size()));
  if (left.shape()[axis] != 3 || right.shape()[axis] != 3) {
    refuse("cross", "its vectors have {} and {} elements; give each 3", left.shape()[axis], right.shape()[axis]);
  }
  const auto term = [&](int i, int j) { return left.slice(axis, i, 1) * right.slice(axis, j, 1); };
  return concatenate({term(1, 2) - term(2, 1), term(2, 0) - term(0, 2), term(0, 1) - term(1, 0)}, axis);
}

}  // namespace ferry::nd
