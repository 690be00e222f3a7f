#pragma once

#include <llvm/IR/Function.h>

namespace ferry::compiler {

/// Makes a recursion's calls and its tail calls trips of one loop, with one back edge. A warp's threads then meet again
/// before each call. In a nest of two loops, those that descend would wait until all the others had stopped returning.
void make_single_loop(llvm::Function& recursion);

}  // namespace ferry::compiler
