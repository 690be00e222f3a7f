// Octave's operators and built-in functions on single numbers.
#pragma once

#include "formula.hpp"
#include "unit.hpp"

namespace ferry::ocl::arrayfun {

/// A constant, or else the next argument of the call.
struct operand {
  octave_value constant;
  bool is_class = false;  ///< the name of the argument's class stands in its place
};

/// What a function of Octave's needs of its arguments.
enum class needs : std::uint8_t {
  unknown,  ///< it is not one of those that the compiler knows
  call,     ///< it looks at the call, ends it, or draws a random number
  values,   ///< single numbers
  classes,  ///< it gives the same for all numbers of a class
  sizes,    ///< it gives the same for all values of a size
  facts,    ///< it tests or describes values that are known before the kernel runs
  whole,    ///< it makes or folds matrices, so those too must be known before
};

needs needs_of(const std::string& function);

/// The function that gives `name (operands...)` for arguments of these types. Where Octave has no such operation, it
/// fails when it is reached. Besides Octave's functions, it knows these:
///
///   #truth (x)                                   what `if` makes of x
///   #first (x, y)                                x
///   #selects (index)                             whether an assignment to that element of a scalar takes place
///   #assigned (x, y)                             x after that assignment of y
///   #place (name, indices..., sizes...)          where an element lies, from zero
///   #trips (base, step, limit)                   how many values a range has
///   #trip (base, step, limit, k)                 one of them, from zero
///   #rand, #randn (seed, stream, count, class)   one draw
///
/// If `is_widened`, a function of reals whose result may be complex gives a complex type, and a complex number without
/// an imaginary part is multiplied as a real. Otherwise the faster code fails with `needs_widening` where that matters.
syntax write_operation(const std::string& name, const std::vector<operand>& operands, const std::vector<dtype>& types,
                       bool is_widened);

/// The type in which a kernel holds the value's elements. A device without doubles gets singles.
dtype element_type(const octave_value& value);
/// A matrix keeps its class when an element is assigned, unless the value cannot be converted to that.
dtype class_for_both(dtype so_far, dtype next);
/// The elements of a matrix, in the type that a kernel loads them in.
nd::array stored_form(const octave_value& matrix);
/// A value of that type on the host.
octave_value sample_of(dtype type);
/// The value must be on the host, and have one element.
nd::scalar to_scalar(const octave_value& value);

// ranges.cpp

nd::array count_trips(formula& code, const std::vector<nd::array>& range);
nd::array value_at_trip(const std::vector<nd::array>& range, const nd::array& trip);

// draws.cpp

/// The count-th number of a stream.
nd::array draw(bool is_normal, dtype type, const nd::array& seed, const nd::array& stream, const nd::array& count);

}  // namespace ferry::ocl::arrayfun
