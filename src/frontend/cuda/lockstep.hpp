#pragma once

// Finds where a CUDA kernel counts on other threads running beside its own, without a barrier. Each function takes a
// kernel that has its calls inlined.

#include <llvm/ADT/DenseSet.h>
#include <llvm/IR/Function.h>

#include <vector>

namespace ferry::frontend {

/// The headers of the loops that spin on a lock or a flag.
std::vector<llvm::BasicBlock*> waiting_loops(llvm::Function& code);

/// The volatile stores that a volatile load comes before or after, with no barrier between them. The others, such as
/// a block's partial result, need no order within a warp.
llvm::DenseSet<const llvm::Instruction*> stores_beside_loads(llvm::Function& code);

/// The instructions before which a warp's lanes must meet, to run in lockstep around these stores. All lanes load
/// before any stores, and store before any loads again. Those that branch past a store wait where the ways join. A
/// point comes later in the list than all those that must lead to it, so lanes at an earlier point should go first.
std::vector<llvm::Instruction*> meeting_points(llvm::Function& code, llvm::ArrayRef<llvm::Instruction*> stores);

}  // namespace ferry::frontend
