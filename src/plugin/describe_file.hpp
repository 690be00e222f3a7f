#pragma once

// The part of the plugin's AST half that concerns a whole file, and not one loop.

#include <clang/AST/ASTContext.h>

#include <vector>

#include "compiler/ir/layout.hpp"
#include "plugin/inspect_body.hpp"

namespace ferry::compiler {

/// Describes what any loop, of this file or another, may need to know of this file's code: the types of the globals
/// that it uses, the structs that it defines for others, and which of its lines are a library's.
class file_describer {
 public:
  // These take what the parser hands over.
  void add_declaration(const clang::Decl& declaration) { declarations_.push_back(&declaration); }
  void add_definition(const clang::TagDecl& defined);
  void add_vtable(const clang::CXXRecordDecl& owner);

  /// A function that counts even if nothing is seen to call it.
  void add_root(const clang::Decl& root) { roots_.push_back(&root); }

  reach find_reach(clang::ASTContext& context);
  loop_description describe(clang::ASTContext& context, const reach& reached) const;

 private:
  void add_if_emitted(clang::ASTContext& context, const clang::Decl& declaration);

  std::vector<const clang::Decl*> declarations_;
  std::vector<const clang::Decl*> roots_;
  std::vector<const clang::RecordDecl*> records_;
};

}  // namespace ferry::compiler
