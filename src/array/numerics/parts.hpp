// What the numerics are put together from.
#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include <ferry/nd/axes.hpp>

#include "array/checks.hpp"
#include "array/fusion.hpp"
#include "array/strides.hpp"

namespace ferry::nd {

array as_inexact(operand x);
/// The square of the magnitude, without a root.
array squared_magnitude(const array& x);
array clamped(operand x, operand lowest, operand highest);

/// Each element is its own index along the axis. The other axes have size 1.
array indices_along(const shape& sizes, int axis, const device& home);
/// The elements at these places in row-major order. The places are not checked, so nothing waits for the device.
array elements_at(const array& x, operand places);
/// With leading axes of size 1.
array with_rank(const array& x, int rank);
/// The shape of a result over these axes.
shape reduced_shape(shape sizes, const std::vector<int>& axes, bool keep_axes);

void check_one_axis(std::string_view function, std::string_view what, const shape& sizes);
void check_matrices(std::string_view function, const shape& sizes);
void check_not_complex(std::string_view function, dtype type);
void check_same_device(std::string_view function, const array& a, const array& b);

/// Records a loop over `first <= k < end`.
template <class Action>
void for_range(symbol first, symbol end, const Action& action) {
  const symbol next = symbolic::mutable_copy(first);
  symbolic::repeat_while([&] { return next < end; },
                         [&] {
                           action(next);
                           symbolic::set(next, next + 1);
                         });
}

element mutable_element(const element& first);
void set_element(const element& changing, const element& value);
/// Leaves out a stride of 1, so that a compiler sees neighbours.
symbol times_stride(symbol index, std::int64_t stride);

}  // namespace ferry::nd
