#pragma once

#include "frontend/generated_code.hpp"
#include "frontend/unit.hpp"

namespace ferry::frontend {

/// What comes before C++ for OpenCL. Analysis knows the builtins by name, and needs no library.
source_text opencl_cpp_prelude(bool with_library);

/// Whether OpenCL has a builtin of this name that the library defines.
bool is_builtin_name(llvm::StringRef name);

/// Gives bodies to the builtins that C++ for OpenCL uses, which Clang only declares.
class opencl_builtins final : public clang::ASTMutationListener {
 public:
  void DeclarationMarkedUsed(const clang::Decl* used) override;

  /// Once all templates are instantiated.
  void define(unit& source, generated_code& code);

  /// Has calls go to the definitions.
  void link(llvm::Module& module) const;

  bool lacks(llvm::StringRef symbol) const { return missing_.contains(symbol); }

 private:
  std::vector<const clang::FunctionDecl*> used_;
  std::map<std::string, std::string> definitions_;  ///< by the builtin's symbol
  llvm::StringSet<> missing_;
};

}  // namespace ferry::frontend
