// Lets Ctrl-C stop a kernel, although Octave keeps the signal to itself.
#pragma once

#include "runtime/devices/interrupts.hpp"

namespace ferry::ocl {

/// Marks a call into Ferry. Ctrl-C stops the kernels that it launches or waits for.
class stoppable_call {
 public:
  stoppable_call();
  stoppable_call(const stoppable_call&) = delete;
  stoppable_call& operator=(const stoppable_call&) = delete;
  ~stoppable_call();

 private:
  runtime::interruptible_call in_runtime_;
};

}  // namespace ferry::ocl
