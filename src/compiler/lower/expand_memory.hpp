// Leaves only loads and stores whose size and alignment every device has.
#pragma once

#include <llvm/IR/Function.h>

namespace ferry::compiler {

/// Turns memcpy, memmove and memset into loads and stores.
void expand_memory_intrinsics(llvm::Function& function);

/// Splits accesses that are misaligned, or of a size that devices lack, into ones that they have.
void split_irregular_accesses(llvm::Function& function);
/// Does that to the integers that stand for small structs, such as one of 64 bits for two ints. Returns whether it
/// split a store.
bool split_coerced_structs(llvm::Function& function);

}  // namespace ferry::compiler
