#pragma once

#include <llvm/ADT/DenseSet.h>
#include <llvm/Analysis/PostDominators.h>
#include <llvm/IR/Function.h>

#include <vector>

namespace ferry::frontend {

/// What lies between a block that ends in a branch and the first block that all its ways lead to.
struct branch_ways {
  branch_ways(const llvm::BasicBlock& branch, const llvm::PostDominatorTree& later);

  std::vector<const llvm::BasicBlock*> blocks;
  const llvm::BasicBlock* join;  ///< null if the ways never meet
};

/// The blocks that some items of a group may reach without the others, or more often. The function has its calls
/// inlined. `differs` tells the instructions whose values differ between items whatever their operands are.
llvm::DenseSet<const llvm::BasicBlock*> divergent_blocks(llvm::Function& function,
                                                         llvm::function_ref<bool(const llvm::Instruction&)> differs);

}  // namespace ferry::frontend
