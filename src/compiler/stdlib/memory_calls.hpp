#pragma once

// The standard library's calls that allocate memory or count references to it.

#include <llvm/IR/Function.h>
#include <llvm/IR/InstrTypes.h>

namespace ferry::compiler {

/// Replaces `new`, `malloc` and their kin by markers. It also sets the changes of a shared_ptr's counts apart, since
/// most bodies leave the counts as they found them, and a GPU's threads would all wait for the same word.
void mark_memory_calls(llvm::Function& function, llvm::StringRef hosts_name);

/// Whether the function is what mark_memory_calls left for a change of a count.
bool changes_count(const llvm::Function& function);

/// A new function that makes that change, to the counts that marker::counted gives.
llvm::Function* define_count_change(llvm::Function& declared);

}  // namespace ferry::compiler
