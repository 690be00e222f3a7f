// Arithmetic on complex matrices. The host makes a result real if no element has an imaginary part, and its arithmetic
// is then that of reals. An OCL matrix stays complex, so where that could change a value, the device tests the whole
// matrix and each element chooses by the answer. Nothing waits for it.
#pragma once

#include "functions.hpp"
#include "operators.hpp"

namespace ferry::ocl {

/// Set while arrayfun writes a kernel that gives way to a slower one if a complex product has a NaN.
inline bool redoes_nan_products = false;

/// It does not ask the device.
bool is_surely_finite(const octave_value& value);

using elements_function = std::function<nd::array(const nd::operand&)>;
/// Applies `use` to the elements of `value`, or to their real parts if that `matters` and the host would hold no
/// others.
nd::array as_held(const octave_value& value, bool matters, const elements_function& use, const nd::operand& elements);
/// A real matrix has no imaginary part of -0, which among complex numbers would choose the other side of a branch cut.
octave_value without_signed_zeros(const octave_value& value);

/// `+`, `-`, `.*` or `./`, where an operand is complex.
nd::array complex_arithmetic(nd::operation op, const octave_value& left, const octave_value& right,
                             const operand_pair& both);
/// `.^` of the elements `a` of `base`, where they or `b` are complex.
nd::array complex_power(const octave_value& base, const nd::operand& a, const nd::operand& b);

/// Makes the functions that multiply many elements take their arguments as the host would hold them. That waits.
void narrow_arguments(function_table& all);

}  // namespace ferry::ocl
