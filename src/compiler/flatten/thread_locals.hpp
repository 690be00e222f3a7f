#pragma once

// A device has no threads that outlast an iteration. But a thread_local variable that the iteration sets before it
// reads it, as one that is seeded from the index, is as good as a local variable.

#include <llvm/IR/Function.h>

namespace ferry::compiler {

/// Gives the hook a local copy of each small thread_local, which starts as marker::threads_value. The optimiser drops
/// that if nothing reads it. Call it once all calls are inlined. Returns whether there was such a variable.
bool make_thread_locals_local(llvm::Function& function);

/// Call it once the hook is known not to use that marker.
void drop_kept_values(llvm::Function& function);

}  // namespace ferry::compiler
