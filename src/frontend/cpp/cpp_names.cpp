#include "frontend/cpp/cpp_names.hpp"

#include <clang/AST/ASTContext.h>
#include <clang/AST/Attr.h>
#include <clang/AST/DeclTemplate.h>
#include <clang/Basic/CharInfo.h>
#include <clang/Basic/SourceManager.h>
#include <fmt/format.h>

#include "frontend/clang/clang_versions.hpp"
#include "frontend/clang/cuda_marks.hpp"
#include "frontend/clang/rejection.hpp"

namespace ferry::frontend {
namespace {

std::string alias(std::size_t k) { return fmt::format("ferry_named_{}", k); }

/// A name with template arguments, and nothing that could end the declaration that it goes into.
bool is_name(llvm::StringRef text) {
  std::string open;
  for (const char letter : text) {
    const bool is_in_name =
        clang::isAsciiIdentifierContinue(letter) || !clang::isASCII(letter) || letter == ':' || letter == ' ';
    if (is_in_name) continue;
    if (letter != '<' && (open.empty() || !llvm::StringRef(">(),.+-*&[]").contains(letter))) return false;
    const bool is_in_parentheses = open.ends_with('(');
    if (letter == '(' || (letter == '<' && !is_in_parentheses)) open += letter;
    if (letter == ')' && !is_in_parentheses) return false;
    if (letter == ')' || (letter == '>' && !is_in_parentheses)) open.pop_back();
  }
  return open.empty() && !text.trim().empty();
}

bool is_declared_kernel(const clang::FunctionDecl& function) {
  return function.hasAttr<kernel_attribute>() || has_mark(function, kernel_mark);
}

void add(clang::FunctionDecl& function, std::vector<named_function>& found) {
  clang::PrintingPolicy policy = function.getASTContext().getPrintingPolicy();
  policy.SuppressUnwrittenScope = true;
  std::string name;
  llvm::raw_string_ostream stream(name);
  function.getNameForDiagnostic(stream, policy, true);
  found.push_back({name, &function, is_kernel(function)});
}

void add_all(const clang::DeclContext& scope, std::vector<named_function>& found) {
  const clang::SourceManager& sources = scope.getParentASTContext().getSourceManager();
  for (clang::Decl* each : scope.decls()) {
    const clang::SourceLocation place = sources.getExpansionLoc(each->getLocation());
    if (place.isInvalid() || sources.isInSystemHeader(place)) continue;
    if (llvm::isa<clang::NamespaceDecl, clang::LinkageSpecDecl>(each))
      add_all(*llvm::cast<clang::DeclContext>(each), found);

    clang::FunctionDecl* function = each->getAsFunction();
    if (function == nullptr || !function->doesThisDeclarationHaveABody() || function->getIdentifier() == nullptr ||
        llvm::isa<clang::CXXMethodDecl>(function) || function->isMain()) {
      continue;
    }
    if (!sources.isInMainFile(place) && !is_declared_kernel(*function)) continue;
    add(*function, found);
    if (const auto* pattern = llvm::dyn_cast<clang::FunctionTemplateDecl>(each)) {
      for (clang::FunctionDecl* instance : pattern->specializations()) {
        if (instance->getTemplateSpecializationKind() == clang::TSK_ExplicitInstantiationDefinition)
          add(*instance, found);
      }
    }
  }
}

}  // namespace

bool is_kernel(const clang::FunctionDecl& function) {
  const bool is_plain = !function.getLangOpts().OpenCL && !has_mark(function, device_mark);
  return is_declared_kernel(function) || (is_plain && function.getReturnType()->isVoidType());
}

std::vector<named_function> defined_functions(const clang::ASTContext& context) {
  std::vector<named_function> found;
  add_all(*context.getTranslationUnitDecl(), found);
  return found;
}

std::string naming_code(const std::vector<std::string>& names) {
  std::string code;
  for (const auto [k, name] : llvm::enumerate(names)) {
    if (!is_name(name)) {
      reject_request(fmt::format("'{}' is not the name of a kernel; write one such as scale or scale<float, 4>", name));
    }
    code += fmt::format("using {} = decltype({});\n", alias(k), name);
  }
  return code;
}

clang::FunctionDecl* named_at(const clang::ASTContext& context, std::size_t k) {
  const auto* declared =
      context.getTranslationUnitDecl()->lookup(&context.Idents.get(alias(k))).find_first<clang::TypeAliasDecl>();
  const auto* type = declared != nullptr ? declared->getUnderlyingType()->getAs<clang::DecltypeType>() : nullptr;
  auto* reference =
      type != nullptr ? llvm::dyn_cast<clang::DeclRefExpr>(type->getUnderlyingExpr()->IgnoreImpCasts()) : nullptr;
  return reference != nullptr ? llvm::dyn_cast<clang::FunctionDecl>(reference->getDecl()) : nullptr;
}

}  // namespace ferry::frontend
