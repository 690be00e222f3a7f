#include "frontend/cuda/lockstep.hpp"

#include <llvm/ADT/PostOrderIterator.h>
#include <llvm/ADT/SetVector.h>
#include <llvm/Analysis/LoopInfo.h>
#include <llvm/Analysis/PostDominators.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/CFG.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/InstIterator.h>

#include "compiler/stdlib/known_calls.hpp"
#include "frontend/cuda/divergence.hpp"

namespace ferry::frontend {
namespace {

/// Whether it accesses volatile memory that other threads may see.
bool is_visible_volatile(const llvm::Instruction& at) {
  const llvm::Value* pointer = llvm::getLoadStorePointerOperand(&at);
  return pointer != nullptr && at.isVolatile() && !llvm::isa<llvm::AllocaInst>(llvm::getUnderlyingObject(pointer, 0));
}

/// Whether it is computed from a value that one trip of the loop hands to the next.
bool changes_between_trips(const llvm::Instruction& at, const llvm::Loop& loop) {
  llvm::SetVector<const llvm::Instruction*> inputs;
  inputs.insert(&at);
  for (std::size_t k = 0; k < inputs.size(); ++k) {
    if (llvm::isa<llvm::PHINode>(inputs[k]) && inputs[k]->getParent() == loop.getHeader()) return true;
    for (const llvm::Value* operand : inputs[k]->operands()) {
      if (!loop.isLoopInvariant(operand)) inputs.insert(llvm::cast<llvm::Instruction>(operand));
    }
  }
  return false;
}

/// Whether the loop's end depends on an atomic or volatile access that is the same on each trip, as in a spin lock.
bool waits_for_another_thread(const llvm::Loop& loop, const llvm::DominatorTree& dominators) {
  llvm::SetVector<const llvm::Instruction*> deciding;
  for (const llvm::BasicBlock* block : loop.blocks()) {
    if (loop.isLoopExiting(block)) deciding.insert(block->getTerminator());
  }
  for (std::size_t k = 0; k < deciding.size(); ++k) {
    const llvm::Instruction& at = *deciding[k];
    if ((at.isAtomic() || is_visible_volatile(at)) && !changes_between_trips(at, loop)) return true;
    for (const llvm::Value* operand : at.operands()) {
      if (!loop.isLoopInvariant(operand)) deciding.insert(llvm::cast<llvm::Instruction>(operand));
    }
    // A flag such as `done` also depends on the branch under which it is set.
    if (!llvm::isa<llvm::PHINode>(at)) continue;
    const llvm::BasicBlock* other = nullptr;
    for (const llvm::BasicBlock* from : llvm::predecessors(at.getParent())) {
      if (!loop.contains(from)) continue;
      if (other != nullptr) deciding.insert(dominators.findNearestCommonDominator(other, from)->getTerminator());
      other = from;
    }
  }
  return false;
}

/// The blocks where the ways of a branch join again, for each branch that has one of the stores on a way.
llvm::DenseSet<const llvm::BasicBlock*> joins_after(llvm::ArrayRef<llvm::Instruction*> stores,
                                                    const llvm::PostDominatorTree& later) {
  llvm::DenseSet<const llvm::BasicBlock*> joins;
  for (const llvm::BasicBlock& branch : *stores.front()->getFunction()) {
    if (llvm::succ_size(&branch) < 2) continue;
    const branch_ways ways(branch, later);
    const auto is_on_a_way = [&](const llvm::Instruction* at) {
      return llvm::is_contained(ways.blocks, at->getParent());
    };
    if (llvm::any_of(stores, is_on_a_way)) joins.insert(ways.join);
  }
  return joins;
}

}  // namespace

std::vector<llvm::BasicBlock*> waiting_loops(llvm::Function& code) {
  const llvm::DominatorTree dominators(code);
  const llvm::LoopInfo loops(dominators);
  std::vector<llvm::BasicBlock*> headers;
  for (const llvm::Loop* loop : loops.getLoopsInPreorder()) {
    if (waits_for_another_thread(*loop, dominators)) headers.push_back(loop->getHeader());
  }
  return headers;
}

llvm::DenseSet<const llvm::Instruction*> stores_beside_loads(llvm::Function& code) {
  llvm::DenseSet<const llvm::Instruction*> stores;
  for (const llvm::Instruction& first : llvm::make_filter_range(llvm::instructions(code), is_visible_volatile)) {
    llvm::SetVector<const llvm::Instruction*> later;
    later.insert(first.getNextNode());
    for (std::size_t k = 0; k < later.size(); ++k) {
      const llvm::Instruction& at = *later[k];
      if (compiler::is_barrier(at)) continue;
      if (is_visible_volatile(at) && at.getOpcode() != first.getOpcode())
        stores.insert(llvm::isa<llvm::StoreInst>(at) ? &at : &first);
      if (!at.isTerminator()) {
        later.insert(at.getNextNode());
        continue;
      }
      for (const llvm::BasicBlock* next : llvm::successors(&at)) later.insert(&next->front());
    }
  }
  return stores;
}

std::vector<llvm::Instruction*> meeting_points(llvm::Function& code, llvm::ArrayRef<llvm::Instruction*> stores) {
  if (stores.empty()) return {};
  const llvm::PostDominatorTree later(code);
  const auto joins = joins_after(stores, later);
  llvm::SetVector<llvm::Instruction*, std::vector<llvm::Instruction*>> points;
  for (const llvm::DomTreeNode* node : llvm::post_order(later.getRootNode())) {
    llvm::BasicBlock* block = node->getBlock();
    if (block == nullptr) continue;
    if (joins.contains(block)) points.insert(&*block->getFirstInsertionPt());
    for (llvm::Instruction& at : *block) {
      if (!llvm::is_contained(stores, &at)) continue;
      points.insert(&at);
      points.insert(at.getNextNode());
    }
  }
  return points.takeVector();
}

}  // namespace ferry::frontend
