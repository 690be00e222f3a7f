#pragma once

// Describes a kernel's parameters from Clang's declaration.

#include <clang/AST/Decl.h>

#include "module/signature.hpp"

namespace ferry::frontend {

/// Whether the first parameter is a ferry::item, which callers do not pass.
bool takes_item(const clang::FunctionDecl& function);

/// The parameters that callers pass.
llvm::ArrayRef<clang::ParmVarDecl*> passed_parameters(const clang::FunctionDecl& function);

/// What a pointer, a reference or a std::span leads to, with its qualifiers. Null for other types.
clang::QualType pointee_of(clang::QualType type);

module::value_type describe_value(const clang::ASTContext& context, clang::QualType type);

/// All but the roles.
module::signature describe_signature(const clang::FunctionDecl& function, std::string name);

}  // namespace ferry::frontend
