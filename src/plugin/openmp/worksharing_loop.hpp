#pragma once

// Finds the parts of a marked loop in the IR that Clang makes for libomp:
//
//   lower = 0; upper = trips - 1
//   __kmpc_for_static_init(..., &is_last, &lower, &upper, ...)     or dispatch_init, and dispatch_next in a loop
//   for (counter = lower; counter <= upper; ++counter) { i = start + counter * step; marker(...); body }
//   __kmpc_for_static_fini(...)
//   __kmpc_reduce(..., {&partial, ...}, combine, ...)

#include <llvm/ADT/SetVector.h>
#include <llvm/IR/Instructions.h>
#include <llvm/IR/ValueHandle.h>

#include <vector>

#include "module/openmp_interface.hpp"
#include "plugin/openmp/directive.hpp"

namespace ferry::compiler {

struct worksharing_loop {
  directive pragma;
  std::vector<llvm::WeakTrackingVH> addresses;  ///< of the pragma's variables

  llvm::CallInst* start = nullptr;  ///< libomp's init
  bool is_dispatched = false;
  openmp::shares division = openmp::shares::any;
  llvm::Value* is_last = nullptr;  ///< This and the next two are addresses.
  llvm::Value* lower = nullptr;
  llvm::Value* upper = nullptr;

  llvm::BasicBlock* header = nullptr;
  llvm::PHINode* counter = nullptr;
  llvm::SetVector<llvm::BasicBlock*> body;  ///< The first is its entry.
  /// For each index but the last of a collapsed nest, the counter's quotient, and then what is left for the last.
  std::vector<llvm::Instruction*> digits;

  llvm::CallInst* finish = nullptr;         ///< libomp's fini, which may be missing
  llvm::Function* combine = nullptr;        ///< takes two lists of the addresses of `partials`
  std::vector<llvm::AllocaInst*> partials;  ///< of the reduction clauses

  bool contains(const llvm::User& user) const;
  std::size_t rank() const { return std::max<std::size_t>(digits.size(), 1); }
  /// Null if the body does not name it.
  const named_variable* variable_at(const llvm::Value& address) const;
};

/// Takes the markers out of a function. `start` is null for a loop that has not the shape above, and its pragma then
/// has an objection.
std::vector<worksharing_loop> find_worksharing_loops(llvm::Function& function);

/// Takes the markers out of a function, without looking at their loops.
void erase_loop_markers(llvm::Function& function);

directive directive_of(const llvm::CallBase& marker);
bool calls_libomp(const llvm::Instruction& at, llvm::StringRef start_of_name);
/// The nearest such call that `first` leads to, or null.
llvm::CallInst* call_below(llvm::Instruction& first, llvm::StringRef start_of_name);

}  // namespace ferry::compiler
