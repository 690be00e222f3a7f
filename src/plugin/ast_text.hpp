#pragma once

// The AST half of the plugin hands text to the LLVM half as string literals.

#include <clang/AST/ASTContext.h>
#include <clang/AST/Expr.h>

#include <string>

namespace ferry::compiler {

inline clang::Expr* string_literal(clang::ASTContext& context, const std::string& text,
                                   clang::SourceLocation location) {
  const clang::QualType array = context.getStringLiteralArrayType(context.CharTy, text.size());
  return clang::StringLiteral::Create(context, text, clang::StringLiteralKind::Ordinary, false, array, location);
}

inline clang::Expr* string_argument(clang::ASTContext& context, const std::string& text,
                                    clang::SourceLocation location) {
  clang::Expr* literal = string_literal(context, text, location);
  return clang::ImplicitCastExpr::Create(context, context.getArrayDecayedType(literal->getType()),
                                         clang::CK_ArrayToPointerDecay, literal, nullptr, clang::VK_PRValue, {});
}

}  // namespace ferry::compiler
