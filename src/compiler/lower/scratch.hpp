#pragma once

// Gives an iteration memory for `new` and `malloc`, and decides whether it counts the references of shared_ptrs.

#include "compiler/flatten/inliner.hpp"
#include "compiler/ir/loop_code.hpp"

namespace ferry::compiler {

/// Whether a flattened hook has any call that the next function is for.
bool manages_memory(llvm::Function& function);

/// Replaces allocations by calls of the device library, on an array that is the iteration's own, and flattens those.
/// Running out of it, freeing other memory and ending with some still in use are failures.
///
/// A body that neither stores a pointer outside itself nor destroys one there leaves the count of each shared object as
/// it found it. Unless it looks at a count, it then counts only the references to objects in its scratch memory.
void allocate_scratch(loop_code& loop, llvm::Function& function, inliner& calls, optimizer& passes);

}  // namespace ferry::compiler
