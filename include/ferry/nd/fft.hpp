#pragma once

// Discrete Fourier transforms of any length, over any axes. Integers count as doubles. None divides by the length.

#include <cstdint>
#include <vector>

#include <ferry/nd/array.hpp>

namespace ferry::nd {

/// `forward` has the negative exponent.
enum class direction { forward, backward };

/// Each of the axes is first cut to its entry of `lengths`, or padded with zeros. With no lengths, they stay.
array fft(operand x, const std::vector<int>& axes, direction way = direction::forward, const shape& lengths = {});
/// Forward, of reals. The last of the axes keeps only its first `length / 2 + 1` frequencies.
array real_fft(operand x, const std::vector<int>& axes, const shape& lengths = {});
/// Backward, from what real_fft gives, to reals of these lengths.
array inverse_real_fft(operand x, const std::vector<int>& axes, const shape& lengths);

}  // namespace ferry::nd
