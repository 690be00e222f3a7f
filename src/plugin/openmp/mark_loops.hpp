#pragma once

#include <clang/AST/ASTContext.h>
#include <clang/AST/StmtOpenMP.h>
#include <clang/Lex/Preprocessor.h>

namespace ferry::compiler {

/// Puts a marker into the body of each of these that shares its iterations among threads. Under OpenMP 5, Clang
/// generates all code at the end of the file, so this may come after all templates are instantiated.
void mark_loops(clang::ASTContext& context, clang::Preprocessor& macros,
                llvm::ArrayRef<clang::OMPLoopDirective*> loops);

}  // namespace ferry::compiler
