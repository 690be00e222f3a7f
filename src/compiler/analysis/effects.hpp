// What a function does with the memory that its parameters lead to. Unlike a loop's lowering, this refuses nothing:
// what cannot be followed counts as both read and written.
#pragma once

#include <llvm/IR/Function.h>

#include <vector>

#include "compiler/analysis/builtin_effects.hpp"
#include "compiler/ir/optimizer.hpp"

namespace ferry::compiler {

struct effect {
  llvm::Instruction* at;
  llvm::Argument* parameter;
  memory_use use;
  llvm::Value* pointer = nullptr;  ///< set if it surely leads to this parameter, and `size` bytes are touched there
  std::int64_t size = 0;
};

/// A copy with its helpers inlined, as far as that goes, and its variables in registers.
llvm::Function& copy_for_analysis(llvm::Function& original, optimizer& passes);

/// In the order of the code. `followed` are the parameters that lead to memory, or are images or pipes.
std::vector<effect> find_effects(llvm::Function& function, llvm::ArrayRef<llvm::Argument*> followed);

}  // namespace ferry::compiler
