#pragma once

// Writes a loop's ferry::detail::embedded_module into the host's code.

#include <llvm/IR/Module.h>

#include "plugin/loop_request.hpp"

namespace ferry::compiler {

/// Adds a global with private linkage.
llvm::GlobalVariable* add_global(llvm::Module& host, llvm::Constant* value, bool is_constant, llvm::StringRef name);
llvm::GlobalVariable* add_text(llvm::Module& host, llvm::StringRef text);
llvm::Constant* null_pointer(llvm::Module& host);

/// `unchecked` is the host's function without access checks, or null.
llvm::GlobalVariable* embed_loop(compiled_loop loop, const loop_request& request, llvm::Function* unchecked);

/// Stands for a loop until the link step replaces it, and makes any other link fail.
llvm::GlobalVariable* embed_placeholder(llvm::Module& host, llvm::Function* unchecked);

/// For an offered loop that no device can run. It also prints the reason, as a remark.
llvm::GlobalVariable* embed_refusal(llvm::Module& host, const expression_place& where, std::string reason);
llvm::GlobalVariable* embed_refusal(llvm::Module& host, const loop_request& request, const loop_fault& fault);

/// The `unchecked` that embed_loop or embed_placeholder was given for this image.
llvm::Function* unchecked_function_of(const llvm::GlobalVariable& image);

}  // namespace ferry::compiler
