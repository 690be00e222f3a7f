#include "frontend/cuda/divergence.hpp"

#include <llvm/ADT/DepthFirstIterator.h>
#include <llvm/ADT/SetVector.h>
#include <llvm/IR/CFG.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Instructions.h>

namespace ferry::frontend {

branch_ways::branch_ways(const llvm::BasicBlock& branch, const llvm::PostDominatorTree& later)
    : join(later.getNode(&branch)->getIDom()->getBlock()) {
  llvm::df_iterator_default_set<const llvm::BasicBlock*> seen;
  seen.insert(join);
  for (const llvm::BasicBlock* next : llvm::successors(&branch)) {
    for (const llvm::BasicBlock* block : llvm::depth_first_ext(next, seen)) blocks.push_back(block);
  }
}

llvm::DenseSet<const llvm::BasicBlock*> divergent_blocks(llvm::Function& function,
                                                         llvm::function_ref<bool(const llvm::Instruction&)> differs) {
  // An item's own memory and the result of an atomic differ too. A load from a common address does not.
  llvm::SetVector<const llvm::Instruction*> varying;
  for (const llvm::Instruction& at : llvm::instructions(function)) {
    if (llvm::isa<llvm::AllocaInst>(at) || at.isAtomic() || differs(at)) varying.insert(&at);
  }

  const llvm::PostDominatorTree later(function);
  llvm::DenseSet<const llvm::BasicBlock*> blocks;
  for (std::size_t k = 0; k < varying.size(); ++k) {
    const llvm::Instruction& at = *varying[k];
    for (const llvm::User* user : at.users()) varying.insert(llvm::cast<llvm::Instruction>(user));
    if (!at.isTerminator() || at.getNumSuccessors() < 2) continue;

    const branch_ways ways(*at.getParent(), later);
    if (ways.join != nullptr) {
      for (const llvm::PHINode& phi : ways.join->phis()) varying.insert(&phi);
    }
    for (const llvm::BasicBlock* block : ways.blocks) {
      if (!blocks.insert(block).second) continue;
      for (const llvm::Instruction& inside : *block) varying.insert(&inside);
    }
  }
  return blocks;
}

}  // namespace ferry::frontend
