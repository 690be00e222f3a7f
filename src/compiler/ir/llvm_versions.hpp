#pragma once

// Gives one spelling to the calls that differ between LLVM 19 and LLVM 22.

#include <llvm/ADT/MapVector.h>
#include <llvm/Analysis/ScalarEvolution.h>
#include <llvm/Config/llvm-config.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>
#include <llvm/Transforms/Utils/ScalarEvolutionExpander.h>

namespace ferry::compiler {

/// See array_steps.
inline constexpr bool simplifies_array_steps = LLVM_VERSION_MAJOR >= 22;

#if LLVM_VERSION_MAJOR >= 22

/// What GetElementPtrInst::collectOffset fills.
using scaled_indices = llvm::SmallMapVector<llvm::Value*, llvm::APInt, 4>;

/// It does not keep loops in closed form.
inline llvm::SCEVExpander expander_of(llvm::ScalarEvolution& evolution, const char* name) {
  return llvm::SCEVExpander(evolution, name, false);
}

/// Returns the place for the loop's body, and its counter.
inline auto insert_counted_loop(llvm::Value* count, llvm::Instruction* before) {
  return llvm::SplitBlockAndInsertSimpleForLoop(count, before->getIterator());
}

#else

using scaled_indices = llvm::MapVector<llvm::Value*, llvm::APInt>;

inline llvm::SCEVExpander expander_of(llvm::ScalarEvolution& evolution, const char* name) {
  return llvm::SCEVExpander(evolution, evolution.getDataLayout(), name, false);
}

inline auto insert_counted_loop(llvm::Value* count, llvm::Instruction* before) {
  return llvm::SplitBlockAndInsertSimpleForLoop(count, before);
}

#endif

}  // namespace ferry::compiler
