#pragma once

#include <llvm/IR/Function.h>

namespace ferry::compiler {

/// Refuses the calls and types, left after flattening, that no device has.
void check_support(llvm::Function& function);

}  // namespace ferry::compiler
