#pragma once

#include <llvm/IR/Function.h>

namespace ferry::compiler {

/// Turns memcpy, memmove and memset into loads and stores.
void expand_memory_intrinsics(llvm::Function& function);

/// Splits accesses that are misaligned, or of a size that devices lack, into ones that they have.
void split_irregular_accesses(llvm::Function& function);

}  // namespace ferry::compiler
