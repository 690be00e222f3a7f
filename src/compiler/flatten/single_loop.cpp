#include "compiler/flatten/single_loop.hpp"

#include <llvm/Analysis/LoopInfo.h>
#include <llvm/IR/Dominators.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>
#include <llvm/Transforms/Utils/Local.h>

#include "compiler/ir/markers.hpp"

namespace ferry::compiler {
namespace {

using llvm::BasicBlock;

/// Drops the header if all that it does is to enter an inner loop. Returns the header that is left.
BasicBlock* merge_with_inner(BasicBlock& outer, const llvm::LoopInfo& loops) {
  BasicBlock* inner = outer.getSingleSuccessor();
  if (inner == nullptr || inner == &outer || !loops.isLoopHeader(inner) ||
      outer.getFirstNonPHI() != outer.getTerminator())
    return &outer;
  for (llvm::PHINode& value : outer.phis()) {
    auto* kept = llvm::PHINode::Create(value.getType(), 2, "", inner->begin());
    value.replaceUsesWithIf(kept, [&](const llvm::Use& use) {
      const auto* phi = llvm::dyn_cast<llvm::PHINode>(use.getUser());
      return phi == nullptr || phi->getIncomingBlock(use) != &outer;
    });
    for (BasicBlock* before : llvm::predecessors(inner)) kept->addIncoming(before == &outer ? &value : kept, before);
  }
  return llvm::TryToSimplifyUncondBranchFromEmptyBlock(&outer) ? inner : &outer;
}

}  // namespace

void make_single_loop(llvm::Function& recursion) {
  const llvm::LoopInfo loops{llvm::DominatorTree(recursion)};
  for (const llvm::Loop* loop : loops) {
    const llvm::DenseSet<const BasicBlock*> inside(loop->block_begin(), loop->block_end());
    BasicBlock* header = merge_with_inner(*loop->getHeader(), loops);
    llvm::SmallSetVector<BasicBlock*, 8> latches;
    for (BasicBlock* before : llvm::predecessors(header)) {
      if (inside.contains(before)) latches.insert(before);
    }
    // The marker keeps optimisers from folding the block away, after which they would separate the loops again.
    insert_marker(*llvm::SplitBlockPredecessors(header, latches.getArrayRef(), "")->getTerminator(), marker::rejoin,
                  {});
  }
}

}  // namespace ferry::compiler
