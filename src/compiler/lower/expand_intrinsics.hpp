#pragma once

#include <llvm/IR/Function.h>

namespace ferry::compiler {

/// Rewrites the intrinsics that the dialect lacks as plain arithmetic.
void expand_intrinsics(llvm::Function& function);

}  // namespace ferry::compiler
