#include "compiler/schedule/prepare_nest.hpp"

#include <llvm/Analysis/LoopInfo.h>
#include <llvm/Analysis/ScalarEvolution.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/IRBuilder.h>

#include "compiler/analysis/footprint.hpp"
#include "compiler/ir/every_trip.hpp"
#include "compiler/ir/instructions.hpp"
#include "compiler/ir/loop_code.hpp"
#include "compiler/ir/watch_calls.hpp"

namespace ferry::compiler {
namespace {

/// The accesses to local arrays whose innermost loops are short enough to unroll.
std::vector<llvm::Instruction*> array_accesses_in_short_loops(llvm::Function& function) {
  constexpr unsigned most_trips = 32;
  constexpr unsigned most_instructions = 2000;
  footprint_analysis analysis(function, {});
  std::vector<llvm::Instruction*> found;
  for (const memory_access& access : all_accesses(function)) {
    const llvm::Loop* loop = analysis.loops().getLoopFor(access.at->getParent());
    if (loop == nullptr || !llvm::isa<llvm::AllocaInst>(access.origin()) || access.constant_offset()) continue;
    const unsigned trips = analysis.evolution().getSmallConstantTripCount(loop);
    std::size_t size = 0;
    for (const llvm::BasicBlock* block : loop->blocks()) size += block->size();
    if (trips != 0 && trips <= most_trips && trips * size <= most_instructions) found.push_back(access.at);
  }
  return found;
}

/// An item could not tell whether such an array carries values from trip to trip. Of variables it can.
void turn_arrays_into_variables(llvm::Function& function, optimizer& passes) {
  constexpr int deepest = 3;
  for (int round = 0; round < deepest && !all_of_kind<llvm::AllocaInst>(function).empty(); ++round) {
    const std::vector<llvm::Instruction*> accesses = array_accesses_in_short_loops(function);
    if (accesses.empty()) return;
    passes.unroll_loops_round(function, accesses);
    passes.tidy(function);
    passes.promote_variables(function);
  }
}

/// Then there is one kind of atomic sum.
void negate_atomic_differences(llvm::Function& function) {
  for (llvm::AtomicRMWInst* update : all_of_kind<llvm::AtomicRMWInst>(function)) {
    if (update->getOperation() != llvm::AtomicRMWInst::Sub) continue;
    update->setOperand(1, llvm::IRBuilder<>(update).CreateNeg(update->getValOperand()));
    update->setOperation(llvm::AtomicRMWInst::Add);
  }
}

std::set<int> hoist_invariant_loads(llvm::Function& function) {
  std::set<int> written;
  for (const memory_access& access : all_accesses(function)) {
    if (const auto source = source_number(*access.origin()); source && access.writes()) written.insert(*source);
  }
  const llvm::DominatorTree dominators(function);
  const llvm::LoopInfo loops(dominators);
  std::set<int> moved;
  for (bool has_changed = true; std::exchange(has_changed, false);) {
    for (const memory_access& access : all_accesses(function)) {
      const auto source = source_number(*access.origin());
      const llvm::Loop* loop = loops.getLoopFor(access.at->getParent());
      if (loop == nullptr || !source || written.contains(*source) || access.at->isAtomic()) continue;
      if (!is_on_every_trip(*access.at->getParent(), *loop, dominators) ||
          !loop->makeLoopInvariant(access.pointer(), has_changed))
        continue;
      access.at->moveBefore(loop->getLoopPreheader()->getTerminator());
      moved.insert(*source);
      has_changed = true;
    }
  }
  return moved;
}

}  // namespace

std::set<int> prepare_nest(llvm::Function& function, optimizer& passes) {
  for (llvm::CallInst* call : all_of_kind<llvm::CallInst>(function)) {
    if (is_watch_point(*call)) call->eraseFromParent();
  }
  turn_arrays_into_variables(function, passes);
  negate_atomic_differences(function);
  passes.regularize_loops(function);
  std::set<int> moved = hoist_invariant_loads(function);
  if (!moved.empty()) passes.regularize_loops(function);
  return moved;
}

}  // namespace ferry::compiler
