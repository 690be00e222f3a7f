#pragma once

// Gives one spelling to the names that differ between Clang 19 and Clang 22.

#include <clang/AST/Attr.h>
#include <clang/AST/Expr.h>
#include <clang/AST/GlobalDecl.h>
#include <llvm/Config/llvm-config.h>

namespace ferry::frontend {

#if LLVM_VERSION_MAJOR >= 22

/// What the keyword `kernel` puts on a function.
using kernel_attribute = clang::DeviceKernelAttr;

/// A kernel has a twin with the ABI of a plain function, and other functions call that one. This starts its name.
inline constexpr const char* called_kernel_prefix = "__clang_ocl_kern_imp_";

/// What a call of the function reaches.
inline clang::GlobalDecl called_form_of(const clang::FunctionDecl& function) {
  if (!function.hasAttr<kernel_attribute>()) return &function;
  return {&function, clang::KernelReferenceKind::Stub};
}

/// The value of an attribute's argument.
inline unsigned number_in(const clang::Expr* argument, const clang::ASTContext& context) {
  return argument->EvaluateKnownConstInt(context).getZExtValue();
}

#else

using kernel_attribute = clang::OpenCLKernelAttr;

inline constexpr const char* called_kernel_prefix = "";

inline clang::GlobalDecl called_form_of(const clang::FunctionDecl& function) { return &function; }

inline unsigned number_in(unsigned argument, const clang::ASTContext& /*context*/) { return argument; }

#endif

}  // namespace ferry::frontend
