// Turns the Octave values in a call of an ocl_program's kernel into a launch.
#pragma once

#include "matrix.hpp"
#include "program/kernel_state.hpp"

namespace ferry::ocl {

/// `given` are the work size, `cellout`, the inputs and the option. Returns the outputs.
octave_value_list launch(source::kernel_state& kernel, const octave_value_list& given, int results);

}  // namespace ferry::ocl
