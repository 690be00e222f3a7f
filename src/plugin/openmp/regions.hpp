#pragma once

// Changes how parallel regions start. Clang outlines a region into a *microtask*, which libomp's fork calls on each
// thread with two thread numbers and the shared variables.

#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/Module.h>

namespace ferry::compiler {

/// How many regions and leagues lie round this point.
llvm::Value* nesting_level(llvm::IRBuilder<>& ir);

/// The microtask that is this function, or that only calls it, as with `-g`. Null if there is none.
llvm::Function* microtask_of(llvm::Function& function);

/// A copy of a microtask, with `inner` inlined if it is another function. It returns what `verdict` holds, which
/// starts as true.
struct rehearsal {
  llvm::Function* function;
  llvm::AllocaInst* verdict;
};
rehearsal copy_microtask(llvm::Function& microtask, llvm::Function& inner);

/// Before each fork of the microtask, asks the runtime whether it wants the loop. If so, this thread runs `copy`
/// alone, and forks only if that returns false. `copy` is null for a loop that no device can run.
void offer_before_forks(llvm::Function& microtask, llvm::Function* copy, llvm::Constant* site);

/// For a directive that starts both teams and their threads. Several teams would each offer a part of the loop at the
/// same time. One team gets all the host's threads.
void keep_to_one_team(llvm::Function& microtask);

/// Lets the threads of each other region know their team.
void form_teams(llvm::Module& host, const llvm::DenseSet<llvm::Function*>& combined);

}  // namespace ferry::compiler
