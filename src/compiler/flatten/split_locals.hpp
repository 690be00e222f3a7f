#pragma once

#include <llvm/IR/Function.h>

namespace ferry::compiler {

/// One index that is known only at run time keeps a whole local object in memory, and hides where its pointers lead.
/// This splits such arrays from the fields beside them, and turns an index into an array of pointers into a choice.
/// Returns whether anything changed.
bool split_locals(llvm::Function& function);

}  // namespace ferry::compiler
