#include "frontend/cpp/generic_templates.hpp"

#include <clang/AST/ASTContext.h>
#include <clang/AST/Attr.h>
#include <clang/AST/DeclTemplate.h>
#include <clang/AST/TypeLoc.h>
#include <clang/Basic/SourceManager.h>

#include <set>

#include "frontend/clang/clang_versions.hpp"

namespace ferry::frontend {
namespace {

/// For each file, the offsets of the `*` and `&` in question, from the last.
using sigil_places = std::map<clang::FileID, std::set<unsigned, std::greater<>>>;

clang::SourceLocation sigil_after_deduced_type(const clang::ParmVarDecl& parameter) {
  if (parameter.getTypeSourceInfo() == nullptr) return {};
  const clang::TypeLoc written = parameter.getTypeSourceInfo()->getTypeLoc().getUnqualifiedLoc();
  const clang::QualType pointee = written.getType()->getPointeeType();
  if (pointee.isNull() || !pointee->isTemplateTypeParmType() || pointee.hasAddressSpace()) return {};
  if (const auto pointer = written.getAs<clang::PointerTypeLoc>()) return pointer.getStarLoc();
  const auto reference = written.getAs<clang::LValueReferenceTypeLoc>();
  return reference ? reference.getAmpLoc() : clang::SourceLocation();
}

void find_sigils(const clang::DeclContext& scope, sigil_places& found) {
  const clang::SourceManager& sources = scope.getParentASTContext().getSourceManager();
  for (const clang::Decl* each : scope.decls()) {
    if (each->getLocation().isInvalid() || sources.isInSystemHeader(each->getLocation())) continue;
    if (const auto* pattern = llvm::dyn_cast<clang::ClassTemplateDecl>(each)) each = pattern->getTemplatedDecl();
    if (llvm::isa<clang::NamespaceDecl, clang::LinkageSpecDecl, clang::RecordDecl>(each))
      find_sigils(*llvm::cast<clang::DeclContext>(each), found);
    const clang::FunctionDecl* function = each->getAsFunction();
    if (function == nullptr || function->hasAttr<kernel_attribute>()) continue;
    for (const clang::ParmVarDecl* parameter : function->parameters()) {
      const clang::SourceLocation sigil = sigil_after_deduced_type(*parameter);
      if (sigil.isValid() && sigil.isFileID()) found[sources.getFileID(sigil)].insert(sources.getFileOffset(sigil));
    }
  }
}

}  // namespace

std::vector<source_text> with_generic_templates(const clang::ASTContext& context) {
  sigil_places found;
  find_sigils(*context.getTranslationUnitDecl(), found);
  const clang::SourceManager& sources = context.getSourceManager();
  std::vector<source_text> edited;
  for (const auto& [file, offsets] : found) {
    std::string text = sources.getBufferData(file).str();
    for (const unsigned offset : offsets) text.insert(offset, " __generic");
    edited.push_back({sources.getFilename(sources.getLocForStartOfFile(file)).str(), std::move(text)});
  }
  return edited;
}

}  // namespace ferry::frontend
