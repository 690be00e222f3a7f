#include "compiler/schedule/count_loops.hpp"

#include <llvm/Analysis/ScalarEvolutionExpressions.h>
#include <llvm/Transforms/Utils/ScalarEvolutionExpander.h>

#include "compiler/ir/failures.hpp"
#include "compiler/ir/llvm_versions.hpp"
#include "compiler/ir/loop_code.hpp"

namespace ferry::compiler {
namespace {

bool ends_only_at_latch(const llvm::Loop& loop) {
  llvm::SmallVector<llvm::Loop::Edge> exits;
  loop.getExitEdges(exits);
  llvm::erase_if(exits, [](const llvm::Loop::Edge& each) { return immediate_failure(*each.second) != nullptr; });
  return exits.size() == 1 && exits.front().first == loop.getLoopLatch();
}

/// Null if it is not known.
const llvm::SCEV* trips_of(const llvm::Loop& loop, llvm::ScalarEvolution& evolution) {
  if (!ends_only_at_latch(loop) ||
      llvm::isa<llvm::SCEVCouldNotCompute>(evolution.getExitCount(&loop, loop.getLoopLatch())))
    return nullptr;
  // This also counts a failure that is sure to come sooner, as the footprints do.
  const llvm::SCEV* last = evolution.getSymbolicMaxBackedgeTakenCount(&loop);
  const unsigned bits = last->getType()->getIntegerBitWidth();
  if (bits > 64) return nullptr;
  const auto* most = llvm::dyn_cast<llvm::SCEVConstant>(evolution.getConstantMaxBackedgeTakenCount(&loop));
  const bool fits = bits < 32 || (bits == 32 && most != nullptr && !most->getAPInt().isAllOnes());
  llvm::Type* type = llvm::Type::getIntNTy(loop.getHeader()->getContext(), fits ? 32 : 64);
  return evolution.getAddExpr(evolution.getNoopOrZeroExtend(last, type), evolution.getOne(type));
}

bool never_overflows(const llvm::SCEVAddRecExpr& steps, llvm::ScalarEvolution& evolution) {
  const unsigned bits = steps.getType()->getIntegerBitWidth();
  const auto* step = llvm::dyn_cast<llvm::SCEVConstant>(steps.getOperand(1));
  if (!steps.hasNoSignedWrap() || bits != 32 || step == nullptr) return false;
  const auto* last = llvm::dyn_cast<llvm::SCEVConstant>(evolution.getConstantMaxBackedgeTakenCount(steps.getLoop()));
  return last != nullptr && last->getAPInt().getActiveBits() < bits &&
         last->getAPInt().getZExtValue() * step->getAPInt().abs().getZExtValue() < std::uint64_t{1} << 31;
}

bool is_same_in_all_iterations(const llvm::SCEV* value) {
  return !llvm::SCEVExprContains(value, [](const llvm::SCEV* part) {
    const auto* leaf = llvm::dyn_cast<llvm::SCEVUnknown>(part);
    return llvm::isa<llvm::SCEVAddRecExpr>(part) || (leaf != nullptr && !scalar_number(*leaf->getValue()));
  });
}

/// The last value of a variable such as `j` in `for (j = i; j < n; ++j)`. Null for any other.
const llvm::SCEV* fixed_end_of(const llvm::SCEVAddRecExpr& steps, llvm::ScalarEvolution& evolution) {
  const llvm::SCEV* last =
      steps.evaluateAtIteration(evolution.getSymbolicMaxBackedgeTakenCount(steps.getLoop()), evolution);
  return !is_same_in_all_iterations(steps.getStart()) && is_same_in_all_iterations(last) ? last : nullptr;
}

}  // namespace

llvm::Instruction* immediate_failure(llvm::BasicBlock& block) {
  llvm::SmallPtrSet<const llvm::BasicBlock*, 4> seen;
  for (llvm::BasicBlock* next = &block; next != nullptr && seen.insert(next).second;
       next = next->getSingleSuccessor()) {
    for (llvm::Instruction& at : *next) {
      const auto* call = llvm::dyn_cast<llvm::CallInst>(&at);
      if (llvm::isa<llvm::UnreachableInst>(at) || (call != nullptr && failure_reason(*call))) return &at;
      if (at.mayWriteToMemory()) return nullptr;
    }
  }
  return nullptr;
}

llvm::DenseMap<const llvm::Loop*, counted_trips> count_loops(llvm::LoopInfo& loops, llvm::ScalarEvolution& evolution) {
  llvm::SCEVExpander expander = expander_of(evolution, "trips");
  const auto before = [&](const llvm::Loop& loop, const llvm::SCEV* wanted) -> llvm::Value* {
    llvm::Instruction* end = loop.getLoopPreheader()->getTerminator();
    if (wanted == nullptr || !expander.isSafeToExpandAt(wanted, end)) return nullptr;
    return expander.expandCodeFor(wanted, wanted->getType(), end);
  };
  llvm::DenseMap<const llvm::Loop*, counted_trips> found;
  const auto all = loops.getLoopsInPreorder();
  for (const llvm::Loop* loop : all) found[loop].trips = before(*loop, trips_of(*loop, evolution));

  // An expansion may give another loop a new variable, which steps by one.
  for (bool has_grown = true; std::exchange(has_grown, false);) {
    for (const llvm::Loop* loop : all) {
      counted_trips& known = found[loop];
      for (llvm::PHINode& phi : loop->getHeader()->phis()) {
        if (known.trips == nullptr || !phi.getType()->isIntegerTy() || known.inductions.contains(&phi)) continue;
        const auto* steps = llvm::dyn_cast<llvm::SCEVAddRecExpr>(evolution.getSCEV(&phi));
        if (steps == nullptr || steps->getLoop() != loop || !steps->isAffine()) continue;
        llvm::Value* step = before(*loop, steps->getOperand(1));
        if (step != nullptr)
          known.inductions[&phi] = {step, before(*loop, fixed_end_of(*steps, evolution)),
                                    never_overflows(*steps, evolution)};
        has_grown |= step != nullptr;
      }
    }
  }
  return found;
}

}  // namespace ferry::compiler
