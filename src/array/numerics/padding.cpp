#include <ferry/nd/padding.hpp>

#include "array/numerics/parts.hpp"

namespace ferry::nd {
namespace {

/// The index from 0 to `size - 1` whose element shows at each index, which may lie outside.
array padding_source(padding how, const array& index, std::int64_t size) {
  if (how == padding::edge || size == 1) return clamped(index, 0, size - 1);
  if (how == padding::wrap) return index % size;
  const std::int64_t period = how == padding::reflect ? 2 * size - 2 : 2 * size;
  const array phase = index % period;
  return where(phase < size, phase, period - phase - (how == padding::symmetric));
}

}  // namespace

array pad(operand x, const shape& before, const shape& after, padding how, operand value) {
  array inner(std::move(x));
  if (std::ssize(before) != inner.rank() || std::ssize(after) != inner.rank()) {
    refuse("pad", "the widths {} and {} do not go with the shape {}; give two for each axis", to_string(before),
           to_string(after), to_string(inner.shape()));
  }
  shape sizes = inner.shape();
  for (const int axis : all_axes(sizes)) {
    if (std::min(before[axis], after[axis]) < 0)
      refuse("pad", "axis {} has the widths {} and {}; give zero or more", axis, before[axis], after[axis]);
    sizes[axis] += count_of({before[axis]}) + count_of({after[axis]});
    if (how != padding::constant && inner.shape()[axis] == 0 && sizes[axis] > 0)
      refuse("pad", "axis {} has no elements to repeat; pad it with a constant", axis);
  }
  if (sizes == inner.shape()) return inner;
  if (how == padding::constant || count_of(sizes) == 0) {
    array result = full(sizes, scalar(0).to(inner.type()), inner.device());
    if (how == padding::constant) result.assign(std::move(value));
    array middle = result.alias();
    for (const int axis : all_axes(sizes)) middle = middle.slice(axis, before[axis], inner.shape()[axis]);
    middle.assign(inner);
    return result;
  }
  const layout numbering = row_major(inner.shape());
  array places = full({}, std::int64_t{0}, inner.device());
  for (const int axis : all_axes(sizes)) {
    array index = indices_along(sizes, axis, inner.device());
    if (sizes[axis] != inner.shape()[axis]) {
      index = padding_source(how, index - before[axis], inner.shape()[axis]);
      // So that each index is divided once, and not once for each element.
      if (index.size() < count_of(sizes)) index.evaluate();
    }
    places = places + index * numbering.strides[axis];
  }
  return elements_at(inner, std::move(places));
}

}  // namespace ferry::nd
