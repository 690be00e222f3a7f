// Division by a matrix, and inverses. A matrix that is singular, or nearly, goes to the host for Octave's warning and
// Octave's answer.
#pragma once

#include "functions.hpp"

namespace ferry::ocl {

/// `a \ b`
octave_value divide_left(const octave_value& a, const octave_value& b);
/// `b / a`
octave_value divide_right(const octave_value& b, const octave_value& a);
/// Octave's `inv` or `rcond`, by the call's name.
octave_value_list inverse(const call& given);

/// The spacing of such numbers at 1.
double epsilon_of(dtype type);

}  // namespace ferry::ocl
