#pragma once

// Finds the C++ functions and template instances that a user names.

#include <clang/AST/Decl.h>

#include <string>
#include <vector>

namespace ferry::frontend {

struct named_function {
  std::string name;
  clang::FunctionDecl* declared;
  bool is_kernel;  ///< OpenCL or CUDA says so; or, in plain C++, it returns nothing

  bool is_template() const { return declared->isTemplated(); }
};

bool is_kernel(const clang::FunctionDecl& function);

/// The free functions and templates that the user's code defines, and their explicit instances.
std::vector<named_function> defined_functions(const clang::ASTContext& context);

/// Declares an alias for each name, so that C++ finds the function. Throws a rejection if one is more than a name.
std::string naming_code(const std::vector<std::string>& names);

/// What name number k led to. Null if that is no function.
clang::FunctionDecl* named_at(const clang::ASTContext& context, std::size_t k);

}  // namespace ferry::frontend
