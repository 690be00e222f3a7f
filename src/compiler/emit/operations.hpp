#pragma once

#include <llvm/IR/Instruction.h>

#include <string>

#include "compiler/emit/values.hpp"

namespace ferry::compiler {

/// C's operator for a binary instruction.
const char* symbol_of(unsigned opcode);

/// The expression for an instruction that neither touches memory nor branches. Refuses what the dialect lacks.
std::string expression_for(const llvm::Instruction& at, value_names& name);

/// `status` is the text of an exit's status.
std::string failure_statement(loop_code& loop, const llvm::Instruction& at, const failure_cause& cause,
                              const std::string& status);

}  // namespace ferry::compiler
