#include "frontend/cuda/cuda_warps.hpp"

#include <llvm/ADT/SetVector.h>
#include <llvm/Analysis/LoopInfo.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/CFG.h>
#include <llvm/IR/DebugInfoMetadata.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/Module.h>

#include "compiler/analysis/effects.hpp"
#include "compiler/ir/instructions.hpp"
#include "compiler/ir/local_arrays.hpp"
#include "compiler/stdlib/known_calls.hpp"
#include "frontend/cuda/cuda_entry.hpp"
#include "frontend/cuda/divergence.hpp"

namespace ferry::frontend {
namespace {

/// The name of the warp's function that this calls, such as "shuffle". It is empty for any other instruction.
llvm::StringRef warp_function(const llvm::Instruction& at) {
  const auto* call = llvm::dyn_cast<llvm::CallInst>(&at);
  llvm::StringRef name = call != nullptr ? call->getCalledOperand()->getName() : "";
  return name.consume_front("ferry.relay.warp_") ? name : "";
}

bool may_be_shared(const llvm::Value* pointer, const llvm::Function& code, const module::signature& signature) {
  llvm::SmallVector<const llvm::Value*> objects;
  llvm::getUnderlyingObjects(pointer, objects, nullptr, /*MaxLookup=*/0);
  for (const auto [k, parameter] : llvm::enumerate(signature.parameters)) {
    if (parameter.space == module::address_space::local &&
        llvm::is_contained(objects, code.getArg(entry::address_of(k))))
      return true;
  }
  return llvm::any_of(objects, [](const llvm::Value* object) { return compiler::is_local_array(*object); });
}

bool is_barrier(const llvm::Instruction& at) {
  const auto* call = llvm::dyn_cast<llvm::CallInst>(&at);
  return call != nullptr && compiler::is_barrier(*call);
}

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

bool has_waiting_loop(llvm::Function& code) {
  const llvm::DominatorTree dominators(code);
  const llvm::LoopInfo loops(dominators);
  return llvm::any_of(loops.getLoopsInPreorder(),
                      [&](const llvm::Loop* loop) { return waits_for_another_thread(*loop, dominators); });
}

/// The volatile stores that a volatile load comes before or after, with no barrier between them. The others, such as
/// a block's partial result, need no order within a warp.
llvm::DenseSet<const llvm::Instruction*> stores_beside_loads(llvm::Function& code) {
  llvm::DenseSet<const llvm::Instruction*> stores;
  for (const llvm::Instruction& first : llvm::make_filter_range(llvm::instructions(code), is_visible_volatile)) {
    llvm::SetVector<const llvm::Instruction*> later;
    later.insert(first.getNextNode());
    for (std::size_t k = 0; k < later.size(); ++k) {
      const llvm::Instruction& at = *later[k];
      if (is_barrier(at)) continue;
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

llvm::Function& call_imitations(llvm::Function& code, const std::string& way) {
  for (llvm::CallInst* call : compiler::all_of_kind<llvm::CallInst>(code)) {
    if (const llvm::StringRef name = warp_function(*call); !name.empty())
      call->setCalledFunction(code.getParent()->getFunction(way + name.str()));
  }
  compiler::optimizer passes;
  llvm::Function& flat = compiler::copy_for_analysis(code, passes);
  bind_cuda_indices(flat);
  return flat;
}

/// Such a call needs a place in the source, since it is inlined.
void call_before(llvm::Instruction& at, llvm::StringRef name) {
  llvm::CallInst* call = llvm::IRBuilder<>(&at).CreateCall(at.getModule()->getFunction(name));
  if (!call->getDebugLoc())
    call->setDebugLoc(llvm::DILocation::get(at.getContext(), 0, 0, at.getFunction()->getSubprogram()));
}

}  // namespace

warp_uses find_warp_uses(llvm::Function& code, const module::signature& signature) {
  const auto divergent = divergent_blocks(
      code, [](const llvm::Instruction& at) { return differs_between_items(at) || !warp_function(at).empty(); });
  // A thread that waits in a loop never ends its turn, so the thread that it waits for must not stop at a store.
  const auto beside_loads =
      has_waiting_loop(code) ? llvm::DenseSet<const llvm::Instruction*>() : stores_beside_loads(code);
  warp_uses found;
  for (llvm::Instruction& at : llvm::instructions(code)) {
    const auto note = [&](const llvm::Instruction*& first) {
      if (first == nullptr && divergent.contains(at.getParent())) first = &at;
    };
    if (!warp_function(at).empty()) {
      found.has_calls = true;
      note(found.divergent_call);
    } else if (is_barrier(at)) {
      note(found.divergent_barrier);
    } else if (const auto* store = llvm::dyn_cast<llvm::StoreInst>(&at);
               store != nullptr && store->isVolatile() &&
               (beside_loads.contains(store) || may_be_shared(store->getPointerOperand(), code, signature))) {
      found.stores_in_step.push_back(&at);
    }
  }
  return found;
}

llvm::Function& imitate_warps_together(llvm::Function& code) { return call_imitations(code, "ferry_together_"); }

llvm::Function& imitate_warps_in_turns(llvm::Function& code, const warp_uses& uses) {
  if (!uses.has_calls && uses.stores_in_step.empty()) return code;
  call_before(*code.getEntryBlock().getFirstNonPHIOrDbgOrAlloca(), "ferry_in_turns_begin");
  // All lanes load before any stores, and store before any loads again.
  for (llvm::Instruction* store : uses.stores_in_step) {
    for (llvm::Instruction* place : {store, store->getNextNode()}) call_before(*place, "ferry_in_turns_step");
  }
  return call_imitations(code, "ferry_in_turns_");
}

}  // namespace ferry::frontend
