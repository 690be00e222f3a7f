#include <algorithm>

#include "array/checks.hpp"
#include "array/node.hpp"
#include "array/strides.hpp"

namespace ferry::nd {

array array::slice(int axis, std::int64_t first, std::int64_t count, std::int64_t step) const {
  axis = checked_axis("slice", axis, shape());
  if (count < 0 || step == 0)
    refuse("slice", "it has a count of {} and a step of {}; give a count of zero or more, and a step that is not zero",
           count, step);
  nd::layout part = view_;
  part.shape[axis] = count;
  if (count == 0) return {variable_, std::move(part)};
  const std::int64_t size = shape()[axis];
  if (first < 0 || first >= size) refuse_index(first, axis, size);
  const std::int64_t more = step > 0 ? (size - 1 - first) / step : -(first / step);
  if (count - 1 > more)
    refuse_index(static_cast<std::int64_t>(first + static_cast<std::uint64_t>(more + 1) * step), axis, size);
  part.offset += first * part.strides[axis];
  if (count > 1) part.strides[axis] *= step;
  return {variable_, std::move(part)};
}

array array::at(int axis, std::int64_t index) const {
  axis = checked_axis("at", axis, shape());
  const std::int64_t size = shape()[axis];
  if (index < -size || index >= size) refuse_index(index, axis, size);
  return {variable_, permuted(slice(axis, index < 0 ? index + size : index, 1).view_, other_axes(shape(), {axis}))};
}

array array::flip(int axis) const {
  const std::int64_t size = shape()[checked_axis("flip", axis, shape())];
  return slice(axis, size - 1, size, -1);
}

array array::permute(const std::vector<int>& axes) const {
  if (axes.size() != shape().size())
    refuse("permute", "{} axes were given for the shape {}; name each once", axes.size(), to_string(shape()));
  return {variable_, permuted(view_, checked_axes("permute", axes, shape()))};
}

array array::transpose() const {
  std::vector<int> axes = all_axes(shape());
  std::ranges::reverse(axes);
  return permute(axes);
}

array array::broadcast_to(const nd::shape& sizes) const {
  count_of(sizes);
  check_broadcasts_to("broadcast_to", shape(), sizes);
  return {variable_, stretched(view_, sizes)};
}

array array::reshape(nd::shape sizes) const {
  const nd::shape given = sizes;
  if (const auto open = std::ranges::find(sizes, -1); open != sizes.end()) {
    *open = 1;
    *open = count_of(sizes) == 0 ? 0 : size() / count_of(sizes);
  }
  if (count_of(sizes) != size()) {
    refuse("reshape", "the shape {} has {} elements, which do not make {}; keep their number", to_string(shape()),
           size(), to_string(given));
  }
  if (std::optional<nd::layout> same = reshaped(view_, sizes)) return {variable_, std::move(*same)};
  const auto lock = lock_graph();
  return to_array(copy_of(operand(*this).take(), row_major(shape()))).reshape(std::move(sizes));
}

array array::with_layout(nd::layout places) const {
  const auto is_inside = [&](const place_range& all, const place_range& part) {
    return count_of(places.shape) == 0 || (all.begin <= part.begin && part.end <= all.end);
  };
  if (places.strides.size() != places.shape.size() || !is_inside(place_range(view_), place_range(places))) {
    refuse("with_layout", "the layout of the shape {} leaves the array; give each axis a stride that stays inside",
           to_string(places.shape));
  }
  return {variable_, std::move(places)};
}

}  // namespace ferry::nd
