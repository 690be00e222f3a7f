#pragma once

#include <llvm/IR/Function.h>

namespace ferry::compiler {

/// Leaves the atomic operations that the dialect has: on a buffer, a load, a swap, and the common updates. Pointers are
/// lowered by now.
void expand_atomics(llvm::Function& function);

}  // namespace ferry::compiler
