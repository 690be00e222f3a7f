// The plugin's AST half. It describes each loop's types, and leaves the description in the loop's call of
// ferry_embed_loop. That takes it inside the IR to the LLVM half, which may run in another process.

#include <clang/AST/ASTConsumer.h>
#include <clang/AST/DeclTemplate.h>
#include <clang/AST/GlobalDecl.h>
#include <clang/AST/Mangle.h>
#include <clang/Frontend/CompilerInstance.h>
#include <clang/Frontend/FrontendPluginRegistry.h>

#include "compiler/ir/layout.hpp"
#include "plugin/describe_types.hpp"
#include "plugin/inspect_body.hpp"

namespace ferry::compiler {
namespace {

template <class Kind>
Kind* look_up(clang::ASTContext& context, const clang::DeclContext* scope, llvm::StringRef name) {
  return scope != nullptr ? scope->lookup(&context.Idents.get(name)).find_first<Kind>() : nullptr;
}

std::string symbol_of(clang::MangleContext& mangler, const clang::VarDecl& variable) {
  if (!mangler.shouldMangleDeclName(&variable)) return variable.getNameAsString();
  std::string symbol;
  llvm::raw_string_ostream out(symbol);
  mangler.mangleName(clang::GlobalDecl(&variable), out);
  return symbol;
}

/// `body` is the type of the user's body, or void.
loop_description describe_loop(clang::ASTContext& context, clang::QualType loop, clang::QualType body,
                               clang::CallExpr& marker) {
  loop_description description;
  type_describer types(context, description.types);
  description.root = types.describe(loop);

  const reach reached = find_reach(context, marker);
  description.library_files = reached.library_files;
  const std::unique_ptr<clang::MangleContext> mangler(context.createMangleContext());
  for (const clang::VarDecl* global : reached.globals) {
    const int type = types.describe(global->getType());
    const auto [known, is_new] = description.globals.emplace(global_key(symbol_of(*mangler, *global)), type);
    if (known->second != type) known->second = none;
  }

  for (const clang::FieldDecl* member : loop->getAsCXXRecordDecl()->fields()) {
    const clang::CXXRecordDecl* closure = member->getType().getNonReferenceType()->getAsCXXRecordDecl();
    if (closure == nullptr || !closure->isLambda()) continue;
    warn_of_copied_vectors(*closure);
    if (closure == body->getAsCXXRecordDecl()) description.literal_bounds = find_literal_bounds(*closure);
  }
  return description;
}

clang::Expr* string_argument(clang::ASTContext& context, const std::string& text, clang::SourceLocation location) {
  const clang::QualType array = context.getStringLiteralArrayType(context.CharTy, text.size());
  auto* literal =
      clang::StringLiteral::Create(context, text, clang::StringLiteralKind::Ordinary, false, array, location);
  return clang::ImplicitCastExpr::Create(context, context.getArrayDecayedType(array), clang::CK_ArrayToPointerDecay,
                                         literal, nullptr, clang::VK_PRValue, {});
}

/// Runs before code generation, which leaves template instances until the end of the translation unit.
class loop_describer : public clang::ASTConsumer {
 public:
  void HandleTranslationUnit(clang::ASTContext& context) override {
    const auto* outer = look_up<clang::NamespaceDecl>(context, context.getTranslationUnitDecl(), "ferry");
    const auto* inner = look_up<clang::NamespaceDecl>(context, outer, "detail");
    const auto* embed = look_up<clang::FunctionTemplateDecl>(context, inner, "embed");
    if (embed == nullptr || context.getDiagnostics().hasUncompilableErrorOccurred()) return;

    for (const clang::FunctionDecl* instance : embed->specializations()) {
      const clang::QualType loop = instance->getTemplateSpecializationArgs()->get(0).getAsType();
      const clang::QualType body = instance->getTemplateSpecializationArgs()->get(1).getAsType();
      walk(instance->getBody(), [&](clang::Stmt& at) {
        auto* marker = llvm::dyn_cast<clang::CallExpr>(&at);
        if (marker == nullptr) return;
        const std::string description = serialize(describe_loop(context, loop, body, *marker));
        marker->setArg(0, string_argument(context, description, marker->getBeginLoc()));
      });
    }
  }
};

class describe_loops_action : public clang::PluginASTAction {
 protected:
  std::unique_ptr<clang::ASTConsumer> CreateASTConsumer(clang::CompilerInstance& compiler,
                                                        llvm::StringRef /*file*/) override {
    // Errors and traces need lines. This level keeps them in the IR and out of the object file.
    clang::CodeGenOptions& options = compiler.getCodeGenOpts();
    if (options.getDebugInfo() == llvm::codegenoptions::NoDebugInfo) {
      options.setDebugInfo(llvm::codegenoptions::LocTrackingOnly);
    }
    // These have Clang say which class each virtual call is for, and which classes each vtable serves.
    options.WholeProgramVTables = options.LTOUnit = true;
    return std::make_unique<loop_describer>();
  }

  bool ParseArgs(const clang::CompilerInstance& /*compiler*/, const std::vector<std::string>& /*arguments*/) override {
    return true;
  }

  ActionType getActionType() override { return AddBeforeMainAction; }
};

const clang::FrontendPluginRegistry::Add<describe_loops_action> registration("ferry", "describes Ferry's loops");

}  // namespace
}  // namespace ferry::compiler
