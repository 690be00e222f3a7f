#pragma once

#include <llvm/Analysis/LoopInfo.h>
#include <llvm/IR/Dominators.h>

namespace ferry::compiler {

/// Whether every trip of the loop passes through the block. Only then may an access move from it to before the loop,
/// since another may be outside its array.
inline bool is_on_every_trip(const llvm::BasicBlock& block, const llvm::Loop& loop,
                             const llvm::DominatorTree& dominators) {
  llvm::SmallVector<llvm::BasicBlock*> ends;
  loop.getLoopLatches(ends);
  loop.getExitingBlocks(ends);
  return llvm::all_of(ends, [&](const llvm::BasicBlock* end) { return dominators.dominates(&block, end); });
}

}  // namespace ferry::compiler
