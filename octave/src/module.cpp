// The one function of the oct-file. It is C++17, for the sake of Octave's headers.
#include <octave/defun-dld.h>
#include <octave/interpreter.h>

#include "dispatch.hpp"

DEFMETHOD_DLD(__ocl__, interpreter, given, results, "Internal to the ocl package: __ocl__ (NAME, ...).") {
  interpreter.mlock();  // Octave cannot forget a type, so its code must stay
  return ferry::ocl::dispatch(interpreter.get_type_info(), given, results);
}
