#pragma once

#include "compiler/ir/loop_code.hpp"

namespace ferry::compiler {

/// Leaves the atomic operations that the dialect has: on shared memory, a load, a swap, and the common updates.
/// Pointers are lowered by now.
void expand_atomics(const loop_code& loop, llvm::Function& function);

}  // namespace ferry::compiler
