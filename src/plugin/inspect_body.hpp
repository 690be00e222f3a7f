#pragma once

// Questions that only the AST can answer about a body: what it reaches, its constant bounds, and what it copies.

#include <clang/AST/ASTContext.h>
#include <clang/AST/StmtOpenMP.h>

#include <string>
#include <vector>

#include "compiler/ir/layout.hpp"

namespace ferry::compiler {

/// What some functions and variables can reach through calls and initialisers.
struct reach {
  std::vector<const clang::VarDecl*> globals;
  std::vector<std::string> library_files;  ///< see loop_description
  std::vector<clang::OMPLoopDirective*> openmp_loops;
  /// For a function, the first call in the user's own code that was found to lead to it.
  llvm::DenseMap<const clang::Decl*, clang::SourceLocation> call_sites;
};

reach find_reach(clang::ASTContext& context, llvm::ArrayRef<const clang::Decl*> roots,
                 llvm::ArrayRef<clang::Stmt*> statements = {});

/// Where the user sees it, which for a macro's text is the macro's use. The line is zero if there is no such place.
expression_place place_in_source(const clang::SourceManager& files, clang::SourceLocation location);

/// The bounds in the call that a lambda is passed to, if they are constants.
constant_bounds find_literal_bounds(const clang::CXXRecordDecl& closure);

void warn_of_copied_vectors(const clang::CXXRecordDecl& closure);

/// Calls `visit` on a statement and all that is inside it.
void walk(clang::Stmt* start, llvm::function_ref<void(clang::Stmt&)> visit);

}  // namespace ferry::compiler
