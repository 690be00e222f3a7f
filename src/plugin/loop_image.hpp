#pragma once

// Writes a loop's ferry::detail::embedded_module into the host's code.

#include <llvm/IR/Module.h>

#include "plugin/loop_request.hpp"

namespace ferry::compiler {

/// `unchecked` is the host's function without access checks, or null.
llvm::GlobalVariable* embed_loop(compiled_loop loop, const loop_request& request, llvm::Function* unchecked);

/// Stands for a loop until the link step replaces it, and makes any other link fail.
llvm::GlobalVariable* embed_placeholder(llvm::Module& host, llvm::Function* unchecked);

/// What either of them was given.
llvm::Function* unchecked_function_of(const llvm::GlobalVariable& image);

}  // namespace ferry::compiler
