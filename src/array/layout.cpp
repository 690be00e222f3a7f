#include <algorithm>
#include <numeric>

#include <fmt/format.h>

#include "array/checks.hpp"
#include "array/strides.hpp"

namespace ferry::nd {

std::string to_string(const shape& sizes) { return fmt::format("({})", fmt::join(sizes, ", ")); }

std::int64_t count_of(const shape& sizes) {
  if (sizes.size() > most_dimensions) {
    refuse("shape", "{} axes are over the limit of {}; join some of them", sizes.size(), most_dimensions);
  }
  constexpr std::int64_t most_elements = std::int64_t{1} << 58;  // so that a count of bytes cannot overflow
  std::int64_t count = 1;
  bool is_empty = false;
  for (const std::int64_t size : sizes) {
    if (size < 0) refuse("shape", "{} has a negative size; give sizes of zero or more", to_string(sizes));
    is_empty |= size == 0;
    if (size > most_elements / count) refuse("shape", "{} has over 2^58 elements; use a smaller one", to_string(sizes));
    count *= std::max<std::int64_t>(size, 1);
  }
  return is_empty ? 0 : count;
}

layout column_major(shape sizes) {
  count_of(sizes);
  std::vector<std::int64_t> strides(sizes.size(), 1);
  for (std::size_t k = 1; k < sizes.size(); ++k) strides[k] = strides[k - 1] * std::max<std::int64_t>(sizes[k - 1], 1);
  return {std::move(sizes), std::move(strides)};
}

layout row_major(shape sizes) {
  count_of(sizes);
  std::vector<std::int64_t> strides(sizes.size(), 1);
  for (std::size_t k = sizes.size(); k > 1; --k)
    strides[k - 2] = strides[k - 1] * std::max<std::int64_t>(sizes[k - 1], 1);
  return {std::move(sizes), std::move(strides)};
}

shape checked_broadcast(std::string_view function, const shape& a, const shape& b) {
  shape both = a.size() < b.size() ? b : a;
  const shape& shorter = a.size() < b.size() ? a : b;
  for (std::size_t k = 0; k < shorter.size(); ++k) {
    std::int64_t& size = both[both.size() - shorter.size() + k];
    if (size == 1) size = shorter[k];
    if (shorter[k] != 1 && shorter[k] != size) {
      refuse(function, "the shapes {} and {} do not broadcast; counted from the last, their sizes must be equal or 1",
             to_string(a), to_string(b));
    }
  }
  count_of(both);
  return both;
}

shape broadcast(const shape& a, const shape& b) { return checked_broadcast("broadcast", a, b); }

void check_broadcasts_to(std::string_view function, const shape& from, const shape& to) {
  if (from.size() <= to.size() && std::equal(from.rbegin(), from.rend(), to.rbegin(),
                                             [](auto given, auto wanted) { return given == 1 || given == wanted; })) {
    return;
  }
  refuse(function, "the shape {} does not broadcast to {}; counted from the last, its sizes must be the same or 1",
         to_string(from), to_string(to));
}

int checked_axis(std::string_view function, int axis, const shape& sizes) {
  const auto rank = static_cast<int>(sizes.size());
  if (axis < -rank || axis >= rank) {
    refuse<index_error>(function, "the shape {} has no axis {}; name one of its {} axes", to_string(sizes), axis, rank);
  }
  return axis < 0 ? axis + rank : axis;
}

std::vector<int> checked_axes(std::string_view function, std::vector<int> axes, const shape& sizes) {
  for (int& axis : axes) axis = checked_axis(function, axis, sizes);
  for (const int axis : axes) {
    if (std::ranges::count(axes, axis) > 1) refuse(function, "axis {} is repeated; name it once", axis);
  }
  return axes;
}

void check_writable(const layout& view) {
  for (const int axis : all_axes(view.shape)) {
    if (view.shape[axis] > 1 && view.strides[axis] == 0)
      refuse("assign", "axis {} of this view repeats one element; write to a copy", axis);
  }
}

void refuse_index(std::int64_t index, int axis, std::int64_t size) {
  throw index_error(fmt::format("index {} is outside axis {}, whose size is {}", index, axis, size));
}

layout stretched(const layout& from, const shape& sizes) {
  layout wider{sizes, std::vector<std::int64_t>(sizes.size()), from.offset};
  const std::size_t added = sizes.size() - from.shape.size();
  for (std::size_t k = 0; k < from.shape.size(); ++k)
    wider.strides[added + k] = from.shape[k] == 1 ? 0 : from.strides[k];
  return wider;
}

layout permuted(const layout& from, const std::vector<int>& axes) {
  return {sizes_along(from.shape, axes), sizes_along(from.strides, axes), from.offset};
}

std::optional<layout> reshaped(const layout& from, const shape& sizes) {
  layout made = row_major(sizes);
  if (count_of(sizes) == 0) return made;
  made.offset = from.offset;
  // From the fastest axis, each new one is cut out of a run of old ones that step evenly.
  std::size_t unused = from.shape.size();
  std::int64_t run = 1;
  std::int64_t stride = 1;
  for (std::size_t axis = sizes.size(); axis-- > 0;) {
    while (run % sizes[axis] != 0) {
      if (from.shape[--unused] == 1) continue;
      if (run == 1) stride = from.strides[unused];
      if (from.strides[unused] != stride * run) return std::nullopt;
      run *= from.shape[unused];
    }
    made.strides[axis] = stride;
    stride *= sizes[axis];
    run /= sizes[axis];
  }
  return made;
}

bool steps_alike(const layout& a, const layout& b) {
  if (a.shape != b.shape) return false;
  for (std::size_t k = 0; k < a.shape.size(); ++k) {
    if (a.shape[k] > 1 && a.strides[k] != b.strides[k]) return false;
  }
  return true;
}

place_range::place_range(const layout& given) : begin(given.offset), end(given.offset) {
  if (count_of(given.shape) == 0) return;
  ++end;
  for (std::size_t k = 0; k < given.shape.size(); ++k)
    (given.strides[k] < 0 ? begin : end) += (given.shape[k] - 1) * given.strides[k];
}

std::vector<int> all_axes(const shape& sizes) {
  std::vector<int> axes(sizes.size());
  std::iota(axes.begin(), axes.end(), 0);
  return axes;
}

std::vector<int> other_axes(const shape& sizes, const std::vector<int>& axes) {
  std::vector<int> others = all_axes(sizes);
  std::erase_if(others, [&](int axis) { return std::ranges::count(axes, axis) > 0; });
  return others;
}

shape sizes_along(const shape& sizes, const std::vector<int>& axes) {
  shape chosen;
  for (const int axis : axes) chosen.push_back(sizes[axis]);
  return chosen;
}

shape reduced_shape(shape sizes, const std::vector<int>& axes, bool keep_axes) {
  for (const int axis : axes) sizes[axis] = 1;
  return keep_axes ? sizes : sizes_along(sizes, other_axes(sizes, axes));
}

}  // namespace ferry::nd
