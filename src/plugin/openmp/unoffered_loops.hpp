#pragma once

// Tells the user of the OpenMP loops that `--offload` leaves alone.

#include <clang/AST/ASTContext.h>
#include <clang/AST/StmtOpenMP.h>

namespace ferry::compiler {

/// Prints a remark for each `simd` loop and `taskloop` of the program's that no device's loop in this file leads to.
/// `embeds` are the instances of ferry::detail::embed.
void remark_on_unoffered(clang::ASTContext& context, llvm::ArrayRef<clang::OMPLoopDirective*> loops,
                         llvm::ArrayRef<const clang::Decl*> embeds);

}  // namespace ferry::compiler
