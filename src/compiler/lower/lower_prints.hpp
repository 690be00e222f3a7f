// Lets a body print. The device only records the arguments.
#pragma once

#include <llvm/IR/InstrTypes.h>

#include "compiler/ir/loop_code.hpp"

namespace ferry::compiler {

/// Turns each printf, and each call that writes to `stdout` or `stderr`, into a record of 64-bit words: its number in
/// the manifest, then its arguments. The host formats.
void lower_prints(loop_code& loop, llvm::Function& function);

bool is_print(const llvm::CallBase& call);
/// Whether it is a print after which the iteration is sure to fail.
bool is_last_print(const llvm::CallBase& call);

}  // namespace ferry::compiler
