#pragma once

// Turns a function's blocks back into `if`, `while` and `for`.

#include "frontend/translate/c_values.hpp"

namespace ferry::frontend {

/// Leaves only two-way branches, and joins those that were a `&&`, an `||` or a `?:`. Returns the instructions that are
/// now on the right of such an operator, and so must not run before it.
instruction_set join_conditions(llvm::Function& function);

/// The flow must be reducible. What fits no nesting of statements becomes a `goto`.
c_block structured_body(llvm::Function& function, c_values& values);

}  // namespace ferry::frontend
