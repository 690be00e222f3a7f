// Octave's operators on OCL matrices, and its rules for the class of a result.
#pragma once

#include "matrix.hpp"

namespace ferry::ocl {

/// Two operands, converted to one type. At least one is an OCL matrix.
struct operand_pair {
  /// Raises, in the name of `function`, if they do not broadcast. A real operand of a complex type stays real.
  operand_pair(const char* function, const octave_value& left, const octave_value& right, dtype type);

  nd::operand a = false;
  nd::operand b = false;
};

/// The class of a result, as Octave chooses it. Masks count as doubles. Raises if the two do not mix.
dtype common_class(dtype a, dtype b);
dtype common_class(const octave_value& a, const octave_value& b);
/// The type that the mask of a comparison is stored in, which gives its class.
dtype mask_type(const octave_value& left, const octave_value& right);
/// Any operator of Octave's. At least one operand is an OCL matrix.
octave_value binary(octave_value::binary_op op, const octave_value& left, const octave_value& right);
/// In elementwise.cpp.
octave_value apply_mapper(const char* name, const octave_value& given);
/// Octave orders complex numbers by magnitude, and then by angle.
nd::array is_less(const nd::operand& a, const nd::operand& b);

void register_operators(octave::type_info& types);

}  // namespace ferry::ocl
