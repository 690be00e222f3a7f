#pragma once

#include <llvm/IR/Function.h>

namespace ferry::compiler {

/// Gives each of OpenMP's regions inside a body a team of one thread, as libomp does with a nested one. It must see a
/// function before anything is inlined into it. Returns whether anything changed.
bool serialize_regions(llvm::Function& function);

}  // namespace ferry::compiler
