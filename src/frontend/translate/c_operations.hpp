#pragma once

#include <llvm/IR/Instruction.h>

#include "frontend/translate/c_target.hpp"

namespace ferry::frontend {

/// The expression for an instruction that neither touches memory nor branches, from those of its operands. The
/// dialect's emitter has been over the function, and has refused what is not handled here.
c_expression operation_of(const llvm::Instruction& at, llvm::function_ref<c_expression(const llvm::Value*)> operand,
                          c_target& target);

}  // namespace ferry::frontend
