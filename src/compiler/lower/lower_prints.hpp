#pragma once

#include <llvm/IR/InstrTypes.h>

#include "compiler/ir/loop_code.hpp"

namespace ferry::compiler {

/// Turns each printf into a record of 64-bit words: its number in the manifest, then its arguments. The host formats.
void lower_prints(loop_code& loop, llvm::Function& function);

bool is_print(const llvm::CallBase& call);

}  // namespace ferry::compiler
