#include "frontend/cuda/host_declarations.hpp"

#include <clang/AST/ASTContext.h>
#include <clang/AST/DeclTemplate.h>
#include <clang/Basic/SourceManager.h>
#include <clang/Lex/Lexer.h>

#include "frontend/clang/cuda_marks.hpp"

namespace ferry::frontend {
namespace {

using edited_files = std::map<clang::FileID, std::string>;

/// Clang knows where a bad declaration starts, but not always where it ends. Directives and line ends stay.
void blank_out(const clang::Decl& declared, edited_files& files) {
  const clang::SourceManager& sources = declared.getASTContext().getSourceManager();
  const auto [file, start] = sources.getDecomposedExpansionLoc(declared.getBeginLoc());
  const llvm::StringRef original = sources.getBufferData(file);
  std::string& text = files.try_emplace(file, original).first->second;
  clang::Lexer words(sources.getLocForStartOfFile(file), declared.getLangOpts(), original.begin(),
                     original.begin() + start, original.end());
  int depth = 0;
  bool is_in_directive = false;
  for (clang::Token word{}; word.isNot(clang::tok::eof);) {
    words.LexFromRawLexer(word);
    if (word.isAtStartOfLine()) is_in_directive = word.is(clang::tok::hash);
    if (is_in_directive) continue;
    const auto first = text.begin() + sources.getFileOffset(word.getLocation());
    std::replace_if(first, first + word.getLength(), [](char letter) { return letter != '\n'; }, ' ');
    depth += word.is(clang::tok::l_brace) ? 1 : word.is(clang::tok::r_brace) ? -1 : 0;
    const bool ends_body = word.is(clang::tok::r_brace) && declared.getAsFunction() != nullptr;
    if (depth <= 0 && (ends_body || word.is(clang::tok::semi))) return;
  }
}

/// Nothing may take its place unnoticed, as a template would for its specialisation.
bool may_be_dropped(const clang::Decl& declared) {
  const bool is_for_device = llvm::any_of(std::array{kernel_mark, device_mark, constant_mark},
                                          [&](llvm::StringRef mark) { return has_mark(declared, mark); });
  return !is_for_device &&
         llvm::isa<clang::FunctionDecl, clang::VarDecl, clang::TypedefNameDecl, clang::CXXRecordDecl>(declared) &&
         !llvm::isa<clang::ClassTemplateSpecializationDecl, clang::VarTemplateSpecializationDecl>(declared);
}

void blank_bad_declarations(const clang::DeclContext& scope, edited_files& files) {
  const clang::SourceManager& sources = scope.getParentASTContext().getSourceManager();
  for (const clang::Decl* each : scope.decls()) {
    const clang::SourceLocation place = sources.getExpansionLoc(each->getBeginLoc());
    if (each->isImplicit() || place.isInvalid() || sources.isInSystemHeader(place)) continue;
    const auto* pattern = llvm::dyn_cast<clang::TemplateDecl>(each);
    const clang::Decl* inner =
        pattern != nullptr && pattern->getTemplatedDecl() != nullptr ? pattern->getTemplatedDecl() : each;
    if (inner->isInvalidDecl() && may_be_dropped(*inner)) {
      blank_out(*each, files);
    } else if (llvm::isa<clang::NamespaceDecl, clang::LinkageSpecDecl, clang::CXXRecordDecl>(inner)) {
      blank_bad_declarations(*llvm::cast<clang::DeclContext>(inner), files);
    }
  }
}

}  // namespace

std::vector<source_text> without_bad_host_declarations(const clang::ASTContext& context) {
  edited_files files;
  blank_bad_declarations(*context.getTranslationUnitDecl(), files);
  const clang::SourceManager& sources = context.getSourceManager();
  std::vector<source_text> edited;
  for (auto& [file, text] : files)
    edited.push_back({sources.getFilename(sources.getLocForStartOfFile(file)).str(), std::move(text)});
  return edited;
}

}  // namespace ferry::frontend
