#pragma once

// OpenCL's builtins, for kernels in C++ for OpenCL.

#include "frontend/clang/generated_code.hpp"
#include "frontend/clang/unit.hpp"

namespace ferry::frontend {

/// What comes before C++ for OpenCL. Analysis knows the builtins by name, and needs no library.
source_text opencl_cpp_prelude(bool with_library);

/// Whether OpenCL has a builtin of this name that the library defines.
bool is_builtin_name(llvm::StringRef name);

/// The text of a function named `symbol` that does what the builtin does. Nothing if it cannot be had.
using builtin_definer = std::function<std::optional<std::string>(
    generated_code& code, const clang::FunctionDecl& builtin, const std::string& symbol)>;

/// Gives bodies to the builtins that a kernel uses, which Clang only declares.
class opencl_builtins final : public clang::ASTMutationListener {
 public:
  /// From the library of C++ for OpenCL.
  opencl_builtins();
  /// `if_lacking` is a message, with a place for the builtin's name.
  opencl_builtins(builtin_definer definer, const char* if_lacking)
      : if_lacking(if_lacking), definer_(std::move(definer)) {}

  void DeclarationMarkedUsed(const clang::Decl* used) override;

  /// Once all templates are instantiated.
  void define(unit& source, generated_code& code);

  /// Has calls go to the definitions.
  void link(llvm::Module& module) const;

  bool lacks(llvm::StringRef symbol) const { return missing_.contains(symbol); }
  const char* const if_lacking;

 private:
  builtin_definer definer_;
  std::vector<const clang::FunctionDecl*> used_;
  std::map<std::string, std::string> definitions_;  ///< by the builtin's symbol
  llvm::StringSet<> missing_;
};

}  // namespace ferry::frontend
