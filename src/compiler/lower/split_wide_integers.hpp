#pragma once

#include <llvm/IR/Function.h>

namespace ferry::compiler {

/// Rewrites integers of 65 to 128 bits as pairs of words. <random> multiplies in them.
void split_wide_integers(llvm::Function& function);

inline constexpr llvm::StringLiteral multiply_high_function = "ferry.multiply_high";

}  // namespace ferry::compiler
