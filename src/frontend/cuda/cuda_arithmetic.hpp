#pragma once

// C++ leaves two operations undefined that PTX defines, and CUDA's programmers count on both. A cast of a real to an
// integer saturates, and a shift by the type's width or more moves every bit out. This gives them those meanings on
// every device.

#include <clang/AST/DeclBase.h>
#include <llvm/IR/Module.h>

namespace ferry::frontend {

/// With this, Clang keeps each cast of a real to an integer, where it might have folded one to poison.
inline constexpr const char* option_to_keep_casts = "-fno-strict-float-cast-overflow";

/// Rewrites each shift of a constant by too large a constant, before Clang folds it to poison.
void define_constant_shifts(clang::Decl& declared);

/// Rewrites the casts and the other shifts. It comes before any optimisation.
void define_casts_and_shifts(llvm::Module& module);

}  // namespace ferry::frontend
