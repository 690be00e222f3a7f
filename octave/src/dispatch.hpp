// The calls from Octave's interpreter into the package, and those back into the interpreter.
#pragma once

#include "octave_api.hpp"

namespace ferry::ocl {

/// Calls the function that the first argument names. The first call registers the types.
octave_value_list dispatch(octave::type_info& types, const octave_value_list& given, int results);

/// In module.cpp, which can see the interpreter.
octave_value_list call_octave(const std::string& name, const octave_value_list& arguments, int results);

}  // namespace ferry::ocl
