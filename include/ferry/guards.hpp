#pragma once

// Turns checks of indices and timeouts on and off while the program runs.

#include <ferry/detail/standard_library.hpp>

namespace ferry {

/// What protects the process from a faulty kernel. FERRY_CHECK and FERRY_TIMEOUT give the first values.
struct guard_settings {
  bool check = false;  ///< an access outside its array is a kernel_error
  double timeout = 0;  ///< seconds after which a kernel's loops give up with a kernel_error; 0 for never
};

guard_settings guards();

/// For the later calls of all threads. Throws argument_error for a timeout that is negative or not finite.
void set_guards(const guard_settings& wanted);

}  // namespace ferry
