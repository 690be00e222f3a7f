// Where the class of a result, or an error, depends on the values. Each test first tries what the array core knows of
// the elements' range, and only otherwise waits for the device.
#pragma once

#include <functional>

#include "matrix.hpp"

namespace ferry::ocl {

/// Set while arrayfun writes a formula, whose elements no device has yet. It is given the condition under which a
/// result is complex, and says whether to make it so.
inline std::function<bool(const nd::array& condition)> foresee_complex;

/// Whether the function has a branch cut on the real axis.
bool has_real_cut(nd::operation op);
/// A function of one argument. Of reals it is complex if any lies outside its real domain.
nd::array apply_in_any_domain(nd::operation op, const nd::array& x);
/// `.^` of floats, which is complex if a negative base meets a fraction.
octave_value float_power(const char* function, const octave_value& base, const octave_value& exponent);
/// Whether each element is not zero. As on the host, a NaN is an error.
nd::array truths_of(const octave_value& value);

}  // namespace ferry::ocl
