#pragma once

#include "matrix.hpp"

namespace ferry::ocl {

/// Two operands in one type. At least one is an OCL matrix.
struct operand_pair {
  /// Raises, in the name of `function`, if they do not broadcast or their classes do not mix.
  operand_pair(const char* function, const octave_value& left, const octave_value& right);

  /// In the result's type.
  nd::array finish(nd::array computed) const;

  dtype result;
  bool wraps;  ///< else integers are computed as reals, and then rounded and saturated
  nd::operand a = false;
  nd::operand b = false;
};

/// The class that holds both, as Octave chooses it.
dtype common_class(dtype a, dtype b);
octave_value apply_mapper(const char* name, const nd::array& x);
/// A sum, a difference or a product of one type, in which integers saturate as on the host.
nd::array saturated(nd::operation op, const nd::array& a, const nd::array& b);
/// Octave orders complex numbers by magnitude, and then by angle.
nd::array is_less(const nd::operand& a, const nd::operand& b);

void register_operators(octave::type_info& types);

}  // namespace ferry::ocl
