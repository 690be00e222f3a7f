#pragma once

// Splits a work-item into stretches, each of which runs from one pause to the next. See ir/pauses.hpp.
//
// The control flow stays whole. So the emitter still knows the hook's loops and the bounds of its offsets, and one text
// serves the devices that need stretches and those that do not.

#include "compiler/ir/loop_code.hpp"

namespace ferry::compiler {

/// Turns each barrier into a pause, adds a yield after each loop whose items write to their local memory in step, and
/// marks the values to keep. A function with no barrier stays as it is.
void split_at_barriers(loop_code& loop, llvm::Function& function);

}  // namespace ferry::compiler
