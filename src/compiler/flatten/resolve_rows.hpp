#pragma once

// Follows the rows of a vector of vectors to their packed copy.

#include <llvm/IR/Instructions.h>

#include "compiler/ir/loop_code.hpp"

namespace ferry::compiler {

/// The value of a load from the header of one row of a vector of vectors; null for any other load.
llvm::Value* resolve_row_pointer(loop_code& loop, llvm::LoadInst& load);

}  // namespace ferry::compiler
