#pragma once

// The AST half of offloading. It passes what it knows of each loop to the LLVM half, as directive.hpp describes.

#include <clang/AST/ASTContext.h>
#include <clang/AST/StmtOpenMP.h>
#include <clang/Lex/Preprocessor.h>

namespace ferry::compiler {

bool shares_iterations(const clang::OMPLoopDirective& loop);

/// Puts a marker into the body of each loop that shares its iterations among threads.
class loop_marks {
 public:
  explicit loop_marks(clang::Preprocessor& macros) : macros_(macros) {}

  /// From OpenMP 5 on, Clang generates all code at the end of the file, so this may come after all templates are
  /// instantiated.
  void add(clang::ASTContext& context, llvm::ArrayRef<clang::OMPLoopDirective*> loops);
  /// Before OpenMP 5, Clang generates a function that other files can call as soon as the parser hands it over. So this
  /// marks that function's loops at once.
  void add_early(const clang::Decl& parsed);

 private:
  clang::Preprocessor& macros_;
  llvm::DenseSet<const clang::Stmt*> marked_;
};

}  // namespace ferry::compiler
