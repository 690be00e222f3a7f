#pragma once

// Counts by bin, as int64; or, with weights of the elements' shape, sums of the weights' type. The elements may have
// any shape. What falls in no bin is left out, as NaNs are.

#include <cstdint>
#include <optional>

#include <ferry/nd/array.hpp>

namespace ferry::nd {

/// Each element is an integer, the number of its bin.
array bin_count(operand numbers, std::int64_t bins, std::optional<operand> weights = {});

/// The `bins + 1` edges that numpy.histogram has for a finite range, in a real type.
array equal_bin_edges(double low, double high, std::int64_t bins, dtype type = dtype::float64, const device& home = {});
/// The bin of each element, or -1. The edges ascend. A bin has its lower edge, and the last has its upper one too.
array bin_numbers(operand x, operand edges);

array histogram(operand x, operand edges, std::optional<operand> weights = {});
/// The same for equal_bin_edges(), in x's type if it is real and else in doubles, but without a search.
array histogram(operand x, double low, double high, std::int64_t bins, std::optional<operand> weights = {});

}  // namespace ferry::nd
