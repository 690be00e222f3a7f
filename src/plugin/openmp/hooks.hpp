#pragma once

// Writes the hooks of an OpenMP loop, which are those of a for-each, or of a reduction if it has folds.

#include "plugin/openmp/closure.hpp"

namespace ferry::compiler {

/// In the order of module::hooks_of.
std::vector<llvm::Function*> write_hooks(const worksharing_loop& loop, const loop_closure& closure);

/// In the loop's function, gives the thread's variables what the runtime has left in the closure.
void take_folds(llvm::IRBuilder<>& ir, const loop_closure& closure, llvm::Value* filled);

}  // namespace ferry::compiler
