#pragma once

// Gives one spelling to the calls that differ between Clang 19 and Clang 22.

#include <clang/AST/ASTContext.h>
#include <clang/AST/Attr.h>
#include <llvm/Config/llvm-config.h>

namespace ferry::compiler {

inline clang::QualType type_declared_by(const clang::ASTContext& context, const clang::TypeDecl& declaration) {
  return context.getTypeDeclType(&declaration);
}

/// The variables that an OpenMP clause names.
auto listed_in(const auto& clause) { return llvm::make_range(clause.varlist_begin(), clause.varlist_end()); }

/// It gives a declaration its name in the IR.
inline clang::AsmLabelAttr* symbol_attribute(clang::ASTContext& context, llvm::StringRef symbol) {
#if LLVM_VERSION_MAJOR >= 22
  return clang::AsmLabelAttr::CreateImplicit(context, symbol);
#else
  return clang::AsmLabelAttr::CreateImplicit(context, symbol, false);
#endif
}

}  // namespace ferry::compiler
