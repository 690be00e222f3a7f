// Layouts that are made from others.
#pragma once

#include <optional>
#include <vector>

#include <ferry/nd/layout.hpp>

namespace ferry::nd {

/// Broadcasts the layout. An axis along which it repeats gets a stride of zero.
layout stretched(const layout& from, const shape& sizes);
layout permuted(const layout& from, const std::vector<int>& axes);
/// The same elements in the same row-major order, if strides can do that.
std::optional<layout> reshaped(const layout& from, const shape& sizes);

/// Whether the shapes and strides are the same, where they matter.
bool steps_alike(const layout& a, const layout& b);
inline bool is_row_major(const layout& given) { return steps_alike(given, row_major(given.shape)); }
/// A layout that is row-major too, as a vector's is, does not count.
inline bool is_column_major(const layout& given) {
  return !is_row_major(given) && steps_alike(given, column_major(given.shape));
}

/// The lowest place that a layout names, and one past the highest. Places count elements from the start of a storage.
struct place_range {
  explicit place_range(const layout& given);
  std::int64_t begin;
  std::int64_t end;
};

std::vector<int> all_axes(const shape& sizes);
/// Lists the axes that are not among `axes`, in ascending order.
std::vector<int> other_axes(const shape& sizes, const std::vector<int>& axes);
shape sizes_along(const shape& sizes, const std::vector<int>& axes);
/// The shape that a reduction over these axes leaves.
shape reduced_shape(shape sizes, const std::vector<int>& axes, bool keep_axes);

}  // namespace ferry::nd
