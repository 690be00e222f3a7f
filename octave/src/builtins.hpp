// Where the package reaches into the interpreter. This header is C++17, as builtins.cpp is.
#pragma once

#include "octave_api.hpp"

namespace octave {
class interpreter;
}

namespace ferry::ocl {

using builtin_function = octave_value_list (*)(const octave_value_list&, int);

/// Gives the ten classes one parent, whose folder holds the methods, and teaches `zeros` and its kin about devices.
/// A call such as `zeros (3, "gpuArray")` has no OCL argument, so no method could take it. Only the first call acts.
void extend_builtins(octave::interpreter& interpreter);

/// In like.cpp. These take the place of a builtin, and leave to it each call that is not about a device.
octave_value_list construct(const std::string& name, builtin_function own, const octave_value_list& given, int results);
octave_value_list limit_of_class(const std::string& name, builtin_function own, const octave_value_list& given,
                                 int results);

}  // namespace ferry::ocl
