#include "compiler/emit/split_at_barriers.hpp"

#include <llvm/Analysis/LoopInfo.h>
#include <llvm/IR/CFG.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/Module.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>

#include "compiler/analysis/inner_loops.hpp"
#include "compiler/ir/instructions.hpp"
#include "compiler/ir/pauses.hpp"
#include "compiler/stdlib/known_calls.hpp"

namespace ferry::compiler {
namespace {

bool is_yield_call(const llvm::Instruction& at) {
  return is_barrier(at) && llvm::cast<llvm::CallInst>(at).getCalledOperand()->getName() == yield_function;
}

/// The instructions before which an item yields. Where the next loop starts at once, that is in a new block before it.
llvm::DenseSet<const llvm::Instruction*> places_to_yield(loop_code& loop, llvm::Function& function) {
  if (llvm::any_of(llvm::instructions(function), is_yield_call)) return {};
  const llvm::LoopInfo loops{llvm::DominatorTree(function)};
  llvm::DenseSet<const llvm::Instruction*> places;
  for (llvm::BasicBlock* after : blocks_after_common_writes(loop, function)) {
    if (const llvm::Loop* next = loops.getLoopFor(after)) {
      llvm::SmallSetVector<llvm::BasicBlock*, 4> entries(llvm::pred_begin(after), llvm::pred_end(after));
      entries.remove_if([&](const llvm::BasicBlock* each) { return next->contains(each); });
      after = llvm::SplitBlockPredecessors(after, entries.getArrayRef(), ".yield");
    }
    places.insert(after->getFirstNonPHI());
  }
  return places;
}

void insert_pause(llvm::Instruction& before, pause_point pause) {
  llvm::IRBuilder<> builder(&before);
  llvm::CallInst* call = builder.CreateCall(
      before.getModule()->getOrInsertFunction(pause_function, builder.getVoidTy(), builder.getInt32Ty()),
      {builder.getInt32(pause.number)});
  call->setConvergent();
  call->setDoesNotThrow();
}

/// Keeps the item's own arrays, and each value that is made before some pause and used after it.
void mark_kept_values(llvm::Function& function) {
  llvm::DenseMap<const llvm::Instruction*, int> pauses_before;  // in its block
  for (const llvm::BasicBlock& block : function) {
    int count = 0;
    for (const llvm::Instruction& at : block) {
      pauses_before[&at] = count;
      if (as_pause(at)) ++count;
    }
  }

  // Walks back from the uses, until it meets a pause or the value.
  const auto crosses = [&](const llvm::Instruction& made) {
    llvm::SmallVector<const llvm::Instruction*> ahead;
    for (const llvm::Use& use : made.uses()) {
      const auto* user = llvm::cast<llvm::Instruction>(use.getUser());
      const auto* phi = llvm::dyn_cast<llvm::PHINode>(user);
      ahead.push_back(phi != nullptr ? phi->getIncomingBlock(use)->getTerminator() : user);
      // The text has no variable for an address, so an offset is used where the access is.
      if (!llvm::isa<llvm::GetElementPtrInst, llvm::AtomicCmpXchgInst>(user)) continue;
      for (const llvm::User* later : user->users()) ahead.push_back(llvm::cast<llvm::Instruction>(later));
    }
    llvm::SmallPtrSet<const llvm::BasicBlock*, 8> seen;
    while (!ahead.empty()) {
      const llvm::Instruction* at = ahead.pop_back_val();
      const bool is_home = at->getParent() == made.getParent();
      if (pauses_before.at(at) > (is_home ? pauses_before.at(&made) : 0)) return true;
      if (is_home) continue;
      for (const llvm::BasicBlock* before : llvm::predecessors(at->getParent())) {
        if (seen.insert(before).second) ahead.push_back(before->getTerminator());
      }
    }
    return false;
  };
  for (llvm::Instruction& at : llvm::instructions(function)) {
    const bool has_variable = !at.getType()->isPointerTy() && !scalar_number(at);
    if (llvm::isa<llvm::AllocaInst>(at) || (has_variable && crosses(at)))
      at.setMetadata(kept_mark, llvm::MDNode::get(at.getContext(), {}));
  }
}

}  // namespace

void split_at_barriers(loop_code& loop, llvm::Function& function) {
  if (llvm::none_of(llvm::instructions(function), is_barrier)) return;
  const llvm::DenseSet<const llvm::Instruction*> yields = places_to_yield(loop, function);
  unsigned pauses = 0;
  for (llvm::Instruction* at : all_of_kind<llvm::Instruction>(function)) {
    if (yields.contains(at)) insert_pause(*at, pause_point::at(++pauses, /*is_yield=*/true));
    if (!is_barrier(*at)) continue;
    insert_pause(*at, pause_point::at(++pauses, is_yield_call(*at)));
    at->eraseFromParent();
  }
  mark_kept_values(function);
}

}  // namespace ferry::compiler
