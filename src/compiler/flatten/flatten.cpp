#include "compiler/flatten/flatten.hpp"

#include <llvm/Analysis/LoopInfo.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Instructions.h>

#include <utility>

#include "compiler/flatten/recursion.hpp"
#include "compiler/flatten/resolve_pointers.hpp"
#include "compiler/flatten/split_locals.hpp"
#include "compiler/flatten/thread_locals.hpp"
#include "compiler/ir/instructions.hpp"
#include "compiler/ir/markers.hpp"
#include "compiler/stdlib/known_calls.hpp"
#include "compiler/stdlib/memory_calls.hpp"

namespace ferry::compiler {
namespace {

/// What may fold away once its loop is unrolled: a walk over an array of containers, and <random>'s long double.
std::vector<llvm::Instruction*> needing_unrolling(const loop_code& loop, llvm::Function& function) {
  const auto is_single_object = [&](const llvm::Value* object) {
    const auto source = source_number(*object);
    if (!source) return llvm::isa<llvm::Constant>(object);
    const source_entry& entry = loop.source(*source);
    constexpr std::int64_t most_bytes = 64 * most_alternatives;
    return !entry.has_elements && entry.path.size <= most_bytes &&
           (!entry.is_raw() || (entry.type != none && loop.description().types[entry.type].kind == type_kind::record));
  };
  const auto is_in_short_array = [&](const llvm::Value* pointer) {
    llvm::SmallVector<const llvm::Value*> objects;
    llvm::getUnderlyingObjects(pointer, objects);
    return llvm::all_of(objects, is_single_object);
  };
  std::vector<llvm::Instruction*> found;
  for (llvm::Instruction& at : llvm::instructions(function)) {
    const auto* load = llvm::dyn_cast<llvm::LoadInst>(&at);
    if (at.getType()->isX86_FP80Ty() || at.getType()->isFP128Ty() ||
        (load != nullptr && load->getType()->isPointerTy() && is_in_short_array(load->getPointerOperand()))) {
      found.push_back(&at);
    }
  }
  if (found.empty()) return found;

  // A recursion's loop can be counted up to its last frame, but is long.
  const llvm::LoopInfo loops{llvm::DominatorTree(function)};
  llvm::DenseSet<const llvm::Loop*> recursions;
  for (const memory_access& access : all_accesses(function)) {
    if (!is_in_frames(*access.pointer())) continue;
    for (const llvm::Loop* round = loops.getLoopFor(access.at->getParent()); round != nullptr;
         round = round->getParentLoop())
      recursions.insert(round);
  }
  llvm::erase_if(found, [&](const llvm::Instruction* at) {
    const llvm::Loop* round = loops.getLoopFor(at->getParent());
    return round == nullptr || recursions.contains(round) ||
           (at->getType()->isPointerTy() && round->hasLoopInvariantOperands(at));
  });
  return found;
}

}  // namespace

void flatten(loop_code& loop, llvm::Function& function, inliner& calls, optimizer& passes) {
  function.getArg(0)->replaceAllUsesWith(loop.address_of(function, loop_code::root_source));

  // Each step can uncover work for the others: a resolved pointer or a folded constant may name a callee.
  const auto make_progress = [&] {
    bool changed = rewrite_known_calls(function, {});
    mark_memory_calls(function, {});  // a function pointer may have become `free`
    if (calls.inline_calls(function)) {
      passes.promote_variables(function);
      changed = true;
    }
    changed |= drop_markers_of_locals(function);
    changed |= drop_library_checks_if_barriers(function);
    return resolve_pointers(loop, function) || changed;
  };
  // These cost code or transfers, so they wait until the optimiser has done what it can.
  int most_rounds = 32;
  int unrollings_left = 4;
  int marked_rounds_left = 3;
  const auto try_harder = [&] {
    if (marked_rounds_left > 0 && passes.unroll_marked_loops(function)) {
      --marked_rounds_left;
      return true;
    }
    if (calls.inline_hard_calls(function, loop.description().traits.recursion_depth)) {
      most_rounds += 3;  // there are only so many
      return true;
    }
    // The threads of an unchanged program may read theirs after the loop.
    if (!loop.description().is_offered && make_thread_locals_local(function)) return true;
    if (resolve_constants(loop, function) || split_locals(function)) return true;
    const std::vector<llvm::Instruction*> stuck = needing_unrolling(loop, function);
    if (stuck.empty() || unrollings_left-- == 0) return false;
    passes.unroll_loops_round(function, stuck);
    return true;
  };
  bool optimized = false;
  for (int round = 0; round < most_rounds; ++round) {
    if (make_progress() || round == 0 || (optimized && try_harder())) {
      passes.simplify(function);
      optimized = false;
    } else if (!std::exchange(optimized, true)) {
      passes.optimize(function);
    } else {
      break;
    }
  }
}

}  // namespace ferry::compiler
