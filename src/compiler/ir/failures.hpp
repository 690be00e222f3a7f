#pragma once

// Nothing unwinds on a device. A throw, a failed assert or an exit becomes a call that ends the iteration, with its
// reason.

#include <llvm/ADT/DenseSet.h>
#include <llvm/IR/Function.h>
#include <llvm/IR/Instructions.h>

#include <optional>
#include <string>

#include "module/expression.hpp"

namespace ferry::compiler {

struct failure_cause {
  std::string reason;             ///< This is what the user is told.
  int check = module::none;       ///< See module::failure.
  bool is_library_check = false;  ///< One of libstdc++'s own assertions failed.
  int ending = module::none;      ///< A module::ending, if the body asks for the end of the process.
  llvm::Value* status = nullptr;  ///< That of an exit.
};

/// If this direct call begins a throw, an exit or an abort, a failure takes the place of it and of the rest of its
/// block.
bool end_block_if_failure(llvm::CallInst& call);

/// Reports a failure before `at`. Only an `unreachable` after it ends the iteration.
void insert_failure(llvm::Instruction& at, const std::string& reason);
/// Ends the iteration before `at` if `condition` is true. The instruction starts a new block.
void fail_if(llvm::Value* condition, llvm::Instruction& at, const std::string& reason);
void replace_by_failure(llvm::Instruction& at, const std::string& reason);

/// Turns each invoke into a call. A `catch` that would go on leaves a mark that is refused later.
void remove_unwinding(llvm::Function& function);

/// Every path from any other block ends in a failure.
llvm::DenseSet<const llvm::BasicBlock*> blocks_that_can_return(const llvm::Function& function);

/// If this is the call that a throw or a failed assert became, this gives its cause.
std::optional<failure_cause> failure_reason(const llvm::CallBase& call);
/// Whether it is the failure of one of libstdc++'s own assertions.
bool is_library_check(const llvm::CallBase& call);
bool is_catch_mark(const llvm::CallBase& call);

}  // namespace ferry::compiler
