#pragma once

#include <llvm/ADT/DenseSet.h>
#include <llvm/IR/Function.h>

namespace ferry::frontend {

/// The blocks that some items of a group may reach without the others, or more often. The function has its calls
/// inlined. `differs` tells the instructions whose values differ between items whatever their operands are.
llvm::DenseSet<const llvm::BasicBlock*> divergent_blocks(llvm::Function& function,
                                                         llvm::function_ref<bool(const llvm::Instruction&)> differs);

}  // namespace ferry::frontend
