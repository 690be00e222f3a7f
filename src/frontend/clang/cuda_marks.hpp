#pragma once

// CUDA's keywords are macros for annotations, which frontend/cuda/library defines.

#include <clang/AST/Attr.h>
#include <clang/AST/Decl.h>

namespace ferry::frontend {

inline constexpr llvm::StringLiteral kernel_mark = "ferry.kernel";
inline constexpr llvm::StringLiteral device_mark = "ferry.device";
inline constexpr llvm::StringLiteral constant_mark = "ferry.constant";
/// Its arguments are those of `__launch_bounds__`.
inline constexpr llvm::StringLiteral bounds_mark = "ferry.bounds";
/// On a struct whose members are the lanes of a vector.
inline constexpr llvm::StringLiteral vector_mark = "ferry.vector";

inline bool has_mark(const clang::Decl& declared, llvm::StringRef mark) {
  return llvm::any_of(declared.specific_attrs<clang::AnnotateAttr>(),
                      [&](const clang::AnnotateAttr* each) { return each->getAnnotation() == mark; });
}

}  // namespace ferry::frontend
