#pragma once

#include <clang/Sema/Sema.h>

#include <string>

namespace ferry::frontend {

/// Text that is parsed after the user's, in the same translation unit.
class generated_code {
 public:
  static constexpr const char* file = "<ferry entries>";

  explicit generated_code(clang::Sema& sema) : sema_(sema) {}

  clang::ASTContext& context() const { return sema_.getASTContext(); }

  /// A new typedef, since not every type can be spelled, and the user's macros could change a spelling.
  std::string name_of(clang::QualType type);

  /// For a pointer to the unqualified type, in the generic address space where there are several.
  std::string name_of_pointer_to(clang::QualType type);

  bool has_macro(llvm::StringRef name) const;

  void add(const std::string& text) { text_ += text; }

  /// Has the parser go on with the text.
  void enter(clang::SourceLocation from);

 private:
  clang::Sema& sema_;
  int types_ = 0;
  std::string text_;
};

}  // namespace ferry::frontend
