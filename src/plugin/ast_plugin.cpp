// The plugin's AST half. It describes each loop's types, and leaves the description in the loop's call of
// ferry_embed_loop. That takes it inside the IR to the LLVM half, which may run in another process. The
// types of the file's globals go the same way, in a variable.

#include <clang/AST/ASTConsumer.h>
#include <clang/AST/Attr.h>
#include <clang/AST/DeclTemplate.h>
#include <clang/Frontend/CompilerInstance.h>
#include <clang/Frontend/FrontendPluginRegistry.h>

#include "compiler/ir/layout.hpp"
#include "plugin/ast_text.hpp"
#include "plugin/clang_versions.hpp"
#include "plugin/describe_file.hpp"
#include "plugin/describe_types.hpp"
#include "plugin/inspect_body.hpp"
#include "plugin/openmp/mark_loops.hpp"
#include "plugin/openmp/unoffered_loops.hpp"
#include "plugin/unit.hpp"

namespace ferry::compiler {
namespace {

template <class Kind>
Kind* look_up(clang::ASTContext& context, const clang::DeclContext* scope, llvm::StringRef name) {
  return scope != nullptr ? scope->lookup(&context.Idents.get(name)).find_first<Kind>() : nullptr;
}

/// The standard's algorithms hand their functions on inside a ferry::detail::offered.
bool mentions_offered(const clang::TemplateArgument& argument) {
  if (argument.getKind() == clang::TemplateArgument::Pack)
    return llvm::any_of(argument.pack_elements(), mentions_offered);
  if (argument.getKind() != clang::TemplateArgument::Type) return false;
  const clang::CXXRecordDecl* record = argument.getAsType().getNonReferenceType()->getAsCXXRecordDecl();
  if (record == nullptr || !is_in_ferry(*record)) return false;
  if (record->getIdentifier() != nullptr && record->getName() == "offered") return true;
  // A lambda of an algorithm's has its types from the templates round it.
  for (const clang::DeclContext* scope = record; scope != nullptr; scope = scope->getParent()) {
    const clang::TemplateArgumentList* given = nullptr;
    if (const auto* instance = llvm::dyn_cast<clang::ClassTemplateSpecializationDecl>(scope))
      given = &instance->getTemplateArgs();
    if (const auto* function = llvm::dyn_cast<clang::FunctionDecl>(scope))
      given = function->getTemplateSpecializationArgs();
    if (given != nullptr && llvm::any_of(given->asArray(), mentions_offered)) return true;
  }
  return false;
}

/// `body` is the type of the user's body, or void.
loop_description describe_loop(clang::ASTContext& context, clang::QualType loop, clang::QualType body) {
  loop_description description;
  type_describer types(context, description.types);
  description.root = types.describe(loop);
  description.is_offered = mentions_offered(loop);

  for (const clang::FieldDecl* member : loop->getAsCXXRecordDecl()->fields()) {
    const clang::CXXRecordDecl* closure = member->getType().getNonReferenceType()->getAsCXXRecordDecl();
    if (closure == nullptr || !closure->isLambda()) continue;
    warn_of_copied_vectors(*closure);
    if (closure == body->getAsCXXRecordDecl()) description.literal_bounds = find_literal_bounds(*closure);
  }
  return description;
}

std::vector<const clang::Decl*> instances_of_embed(clang::ASTContext& context) {
  const auto* outer = look_up<clang::NamespaceDecl>(context, context.getTranslationUnitDecl(), "ferry");
  const auto* inner = look_up<clang::NamespaceDecl>(context, outer, "detail");
  const auto* embed = look_up<clang::FunctionTemplateDecl>(context, inner, "embed");
  if (embed == nullptr) return {};
  return {embed->spec_begin(), embed->spec_end()};
}

void fill_in_description(const clang::FunctionDecl& embed, const reach& reached) {
  clang::ASTContext& context = embed.getASTContext();
  const clang::TemplateArgumentList& types = *embed.getTemplateSpecializationArgs();
  walk(embed.getBody(), [&](clang::Stmt& at) {
    auto* marker = llvm::dyn_cast<clang::CallExpr>(&at);
    if (marker == nullptr) return;
    loop_description description = describe_loop(context, types[0].getAsType(), types[1].getAsType());
    if (description.is_offered)
      description.call_site =
          place_in_source(context.getSourceManager(), reached.call_sites.lookup(embed.getCanonicalDecl()));
    marker->setArg(0, string_argument(context, serialize(description), marker->getBeginLoc()));
  });
}

/// It is in no scope, so only the code generator comes to know of it.
clang::VarDecl* string_variable(clang::ASTContext& context, llvm::StringRef symbol, const std::string& text) {
  clang::Expr* literal = string_literal(context, text, {});
  auto* variable =
      clang::VarDecl::Create(context, context.getTranslationUnitDecl(), {}, {}, &context.Idents.get(symbol),
                             context.getConstType(literal->getType()), nullptr, clang::SC_Static);
  variable->addAttr(symbol_attribute(context, symbol));
  variable->addAttr(clang::UsedAttr::CreateImplicit(context));
  variable->addAttr(clang::NoDebugAttr::CreateImplicit(context));
  variable->setInit(literal);
  return variable;
}

/// Ferry's headers refuse libc++ themselves, but a file with OpenMP's loops includes none of them. Its program would
/// link, and then abort when the runtime passes on an error: libc++abi would throw what libstdc++ has to rethrow.
void refuse_libcxx(clang::DiagnosticsEngine& diagnostics) {
  diagnostics.Report(diagnostics.getCustomDiagID(
      clang::DiagnosticsEngine::Error,
      "ferry: libferry is built with libstdc++, and cannot serve a program that uses libc++; remove -stdlib=libc++, or "
      "build without offloading"));
}

/// Runs before code generation, which leaves template instances until the end of the translation unit.
class loop_describer : public clang::ASTConsumer {
 public:
  loop_describer(clang::CompilerInstance& compiler, bool offloads)
      : compiler_(compiler), offloads_(offloads), marks_(compiler.getPreprocessor()) {}

  bool HandleTopLevelDecl(clang::DeclGroupRef group) override {
    for (const clang::Decl* each : group) {
      file_.add_declaration(*each);
      if (offloads_) marks_.add_early(*each);
    }
    return true;
  }
  void HandleTagDeclDefinition(clang::TagDecl* defined) override { file_.add_definition(*defined); }
  void HandleVTable(clang::CXXRecordDecl* owner) override { file_.add_vtable(*owner); }

  void HandleTranslationUnit(clang::ASTContext& context) override {
    clang::DiagnosticsEngine& diagnostics = context.getDiagnostics();
    if (diagnostics.hasUncompilableErrorOccurred()) return;
    if (offloads_ && compiler_.getPreprocessor().isMacroDefined("_LIBCPP_VERSION")) return refuse_libcxx(diagnostics);
    const std::vector<const clang::Decl*> embeds = instances_of_embed(context);
    for (const clang::Decl* each : embeds) file_.add_root(*each);
    const reach reached = file_.find_reach(context);
    for (const clang::Decl* each : embeds) fill_in_description(*llvm::cast<clang::FunctionDecl>(each), reached);
    loop_description file = file_.describe(context, reached);
    file.is_offered = offloads_;
    if (offloads_) {
      remark_on_unoffered(context, reached.openmp_loops, embeds);
      marks_.add(context, reached.openmp_loops);
    }
    clang::VarDecl* variable = string_variable(context, file_description, serialize(file));
    compiler_.getASTConsumer().HandleTopLevelDecl(clang::DeclGroupRef(variable));
  }

 private:
  clang::CompilerInstance& compiler_;
  bool offloads_;
  loop_marks marks_;
  file_describer file_;
};

class describe_loops_action : public clang::PluginASTAction {
 protected:
  std::unique_ptr<clang::ASTConsumer> CreateASTConsumer(clang::CompilerInstance& compiler,
                                                        llvm::StringRef /*file*/) override {
    // Errors and traces need lines. The lower level keeps them in the IR and out of the object file. The report of an
    // unchanged program also names lines of the host's code.
    clang::CodeGenOptions& options = compiler.getCodeGenOpts();
    if (options.getDebugInfo() == llvm::codegenoptions::NoDebugInfo) {
      options.setDebugInfo(offloads_ ? llvm::codegenoptions::DebugLineTablesOnly
                                     : llvm::codegenoptions::LocTrackingOnly);
    }
    // These have Clang say which class each virtual call is for, and which classes each vtable serves.
    options.WholeProgramVTables = options.LTOUnit = true;
    return std::make_unique<loop_describer>(compiler, offloads_);
  }

  bool ParseArgs(const clang::CompilerInstance& /*compiler*/, const std::vector<std::string>& arguments) override {
    offloads_ = llvm::is_contained(arguments, "offload");
    return true;
  }

  ActionType getActionType() override { return AddBeforeMainAction; }

 private:
  bool offloads_ = false;
};

const clang::FrontendPluginRegistry::Add<describe_loops_action> registration("ferry", "describes Ferry's loops");

}  // namespace
}  // namespace ferry::compiler
