#pragma once

#include <llvm/IR/Function.h>

namespace ferry::compiler {

/// Leaves the atomic operations that the dialect has: those on 4 and 8 bytes of a buffer. Pointers are lowered by now.
void expand_atomics(llvm::Function& function);

}  // namespace ferry::compiler
