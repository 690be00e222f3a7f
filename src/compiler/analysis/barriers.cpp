#include "compiler/analysis/barriers.hpp"

#include <llvm/ADT/DepthFirstIterator.h>
#include <llvm/IR/CFG.h>

#include "compiler/ir/failures.hpp"
#include "compiler/ir/instructions.hpp"
#include "compiler/ir/refusal.hpp"
#include "compiler/stdlib/known_calls.hpp"

namespace ferry::compiler {

void check_barriers(loop_code& loop) {
  const std::vector<llvm::CallInst*> calls = all_of_kind<llvm::CallInst>(*loop.hooks().front().function);
  llvm::DenseSet<const llvm::BasicBlock*> with_barrier_ahead;  // of their terminator
  for (const llvm::CallInst* call : calls) {
    if (!is_barrier(*call)) continue;
    if (!loop.description().has_groups())
      throw refusal(*call, "only the items of a ferry::launch can meet at a barrier");
    loop.result().has_barriers = true;
    for (const llvm::BasicBlock* before : llvm::predecessors(call->getParent())) {
      if (with_barrier_ahead.contains(before)) continue;
      for (const llvm::BasicBlock* earlier : llvm::inverse_depth_first(before)) with_barrier_ahead.insert(earlier);
    }
  }
  // Items that meet through a fence need their accesses kept in order just as much.
  if (loop.description().has_groups() && !all_of_kind<llvm::FenceInst>(*loop.hooks().front().function).empty()) {
    loop.result().has_barriers = true;
  }

  if (with_barrier_ahead.empty() || loop.description().may_miss_barriers) return;
  const llvm::DenseSet<const llvm::BasicBlock*> going_on = blocks_that_can_return(*loop.hooks().front().function);
  llvm::df_iterator_default_set<const llvm::BasicBlock*> seen;
  seen.insert(going_on.begin(), going_on.end());
  const auto has_barrier_ahead = [&](const llvm::BasicBlock* block) { return with_barrier_ahead.contains(block); };
  for (const llvm::CallInst* call : calls) {
    if (!failure_reason(*call)) continue;
    // The way to a failure may branch, after the point from which it is certain.
    for (const llvm::BasicBlock* doomed : llvm::inverse_depth_first_ext(call->getParent(), seen)) {
      if (llvm::none_of(llvm::predecessors(doomed), has_barrier_ahead)) continue;
      throw refusal(*call,
                    "an item that fails here would leave its group waiting at a barrier; throw, assert or call at() "
                    "after the last barrier, or store a flag");
    }
  }
}

}  // namespace ferry::compiler
