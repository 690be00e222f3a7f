#include "plugin/describe_file.hpp"

#include <clang/AST/GlobalDecl.h>
#include <clang/AST/Mangle.h>
#include <clang/Basic/SourceManager.h>
#include <clang/Basic/TargetInfo.h>

#include "plugin/clang_versions.hpp"
#include "plugin/describe_types.hpp"

namespace ferry::compiler {
namespace {

std::string symbol_of(clang::MangleContext& mangler, const clang::VarDecl& variable) {
  if (!mangler.shouldMangleDeclName(&variable)) {
    // In C, a static variable is named after its function.
    const auto* function = llvm::dyn_cast<clang::FunctionDecl>(variable.getDeclContext());
    const bool is_inside = variable.isStaticLocal() && function != nullptr;
    return (is_inside ? function->getNameAsString() + "." : "") + variable.getNameAsString();
  }
  std::string symbol;
  llvm::raw_string_ostream out(symbol);
  mangler.mangleName(clang::GlobalDecl(&variable), out);
  return symbol;
}

/// A number that is equal for files that fuse `a * b + c` alike. It is zero, whatever the flags, if the processor
/// cannot fuse, as on x86 without an extension.
int contraction_of(const clang::ASTContext& context) {
  const clang::TargetInfo& target = context.getTargetInfo();
  if (target.getTriple().isX86() && !target.hasFeature("fma") && !target.hasFeature("fma4")) return 0;
  return 1 + static_cast<int>(context.getLangOpts().getDefaultFPContractMode());
}

}  // namespace

// Other files may know a struct only by a header's forward declaration. Then its definition is not its first
// declaration, so the structs that have no earlier one are left out.
void file_describer::add_definition(const clang::TagDecl& defined) {
  const auto* record = llvm::dyn_cast<clang::RecordDecl>(&defined);
  if (record == nullptr || record->isFirstDecl() || is_in_ferry(*record)) return;
  if (!record->getASTContext().getSourceManager().isInSystemHeader(record->getLocation())) records_.push_back(record);
}

void file_describer::add_vtable(const clang::CXXRecordDecl& owner) {
  for (const clang::CXXMethodDecl* method : owner.methods()) {
    if (method->isVirtual()) add_root(*method);
  }
  for (const clang::CXXBaseSpecifier& base : owner.bases()) add_vtable(*base.getType()->getAsCXXRecordDecl());
}

void file_describer::add_if_emitted(clang::ASTContext& context, const clang::Decl& declaration) {
  if (llvm::isa<clang::NamespaceDecl, clang::LinkageSpecDecl, clang::ExportDecl>(declaration)) {
    for (const clang::Decl* inner : llvm::cast<clang::DeclContext>(declaration).noload_decls())
      add_if_emitted(context, *inner);
  } else if (llvm::isa<clang::FunctionDecl, clang::VarDecl>(declaration) && !declaration.isTemplated() &&
             context.DeclMustBeEmitted(&declaration)) {
    add_root(declaration);
  }
}

reach file_describer::find_reach(clang::ASTContext& context) {
  for (const clang::Decl* each : declarations_) add_if_emitted(context, *each);
  return compiler::find_reach(context, roots_);
}

loop_description file_describer::describe(clang::ASTContext& context, const reach& reached) const {
  loop_description description{.library_files = reached.library_files, .contraction = contraction_of(context)};
  type_describer types(context, description.types);
  const std::unique_ptr<clang::MangleContext> mangler(context.createMangleContext());
  for (const clang::VarDecl* global : reached.globals) {
    const int type = types.describe(global->getType());
    const auto [known, is_new] = description.globals.emplace(global_key(symbol_of(*mangler, *global)), type);
    if (known->second != type) known->second = none;
  }
  for (const clang::RecordDecl* record : records_) {
    if (const std::string name = shared_name(*record); !name.empty())
      description.records[name] = types.describe(type_declared_by(context, *record));
  }
  return description;
}

}  // namespace ferry::compiler
