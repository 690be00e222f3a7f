// The one function of the oct-file. It is C++17, for the sake of Octave's headers.
#include <octave/defun-dld.h>
#include <octave/interpreter.h>
#include <octave/parse.h>

#include "builtins.hpp"
#include "dispatch.hpp"

octave_value_list ferry::ocl::call_octave(const std::string& name, const octave_value_list& arguments, int results) {
  return octave::feval(name, arguments, results);
}

DEFMETHOD_DLD(__ocl__, interpreter, given, results,
              "__ocl__ (NAME, ...)\n\nInternal to the ocl package; see `help oclArray`.") {
  interpreter.mlock();  // Octave cannot forget a type, so its code must stay
  ferry::ocl::extend_builtins(interpreter);
  return ferry::ocl::dispatch(interpreter.get_type_info(), given, results);
}
