#pragma once

// Finds which of its parameters a kernel reads and writes.

#include "compiler/analysis/effects.hpp"
#include "compiler/ir/layout.hpp"
#include "module/signature.hpp"

namespace ferry::frontend {

/// A function as copy_for_analysis leaves it, and the argument that stands for each parameter of its signature.
struct analyzed_function {
  llvm::Function& code;
  std::vector<llvm::Argument*> arguments;

  std::size_t position_of(const compiler::effect& effect) const {
    return llvm::find(arguments, effect.parameter) - arguments.begin();
  }
};

/// For a function whose arguments are its parameters, but for the place of a result.
analyzed_function with_own_arguments(llvm::Function& copy, std::size_t parameters);

/// The effects on the parameters that lead to memory.
std::vector<compiler::effect> effects_of(const analyzed_function& function, const module::signature& signature);

/// Sets what each parameter is read or written for, and where first. `files` tells the user's lines from a library's.
void find_roles(const analyzed_function& function, const compiler::loop_description& files,
                module::signature& signature);

module::site site_of(const llvm::Instruction& at, const compiler::loop_description& files);

}  // namespace ferry::frontend
