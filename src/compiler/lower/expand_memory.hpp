// Leaves only loads and stores whose size and alignment every device has.
#pragma once

#include <llvm/IR/Function.h>

#include "compiler/ir/instructions.hpp"

namespace ferry::compiler {

inline constexpr std::uint64_t widest_access = 8;

/// Turns memcpy, memmove and memset into loads and stores.
void expand_memory_intrinsics(llvm::Function& function);

/// Splits accesses that are misaligned, or of a size that devices lack, into ones that they have.
void split_irregular_accesses(llvm::Function& function);
void split_irregular_access(const memory_access& access);

}  // namespace ferry::compiler
