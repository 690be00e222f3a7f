#pragma once

// CUDA promises more than OpenCL does. Threads that have ended do not hold up a barrier, and a warp may shuffle and
// vote while the rest of its block does something else. Older kernels also count on a warp's lanes keeping in step
// round `volatile` memory. This keeps those promises on a device that does not.

#include <llvm/IR/Function.h>

#include "module/signature.hpp"

namespace ferry::frontend {

struct warp_uses {
  bool has_calls = false;  ///< of a warp's functions
  /// The first of each kind that the items of a group may not all reach together, or null.
  const llvm::Instruction* divergent_call = nullptr;
  const llvm::Instruction* divergent_barrier = nullptr;
  std::vector<llvm::Instruction*> stores_in_step;  ///< to volatile memory that other lanes may read
  std::vector<llvm::BasicBlock*> waiting_loops;    ///< their headers

  /// Whether barriers alone cannot imitate a warp.
  bool needs_turns() const {
    return divergent_call != nullptr || divergent_barrier != nullptr || !stores_in_step.empty() ||
           !waiting_loops.empty();
  }
};

/// The entry has its calls inlined and its indices bound.
warp_uses find_warp_uses(llvm::Function& code, const module::signature& signature);

/// Each gives a copy of the entry in which the warp's functions are the library's imitations. For the second, the
/// module needs module::turns_need.
llvm::Function& imitate_warps_together(llvm::Function& code);
llvm::Function& imitate_warps_in_turns(llvm::Function& code, const warp_uses& uses);

}  // namespace ferry::frontend
