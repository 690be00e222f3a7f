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
/// Adds leading axes of size 1, until it has that rank.
array with_rank(const array& x, int rank);

void check_one_axis(std::string_view function, std::string_view what, const shape& sizes);
void check_matrices(std::string_view function, const shape& sizes);
void check_same_device(std::string_view function, const array& a, const array& b);

/// Leaves out a stride of 1, so that a compiler sees neighbours.
symbol times_stride(symbol index, std::int64_t stride);

}  // namespace ferry::nd
