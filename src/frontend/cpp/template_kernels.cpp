#include "frontend/cpp/template_kernels.hpp"

#include <clang/Basic/DiagnosticSema.h>
#include <clang/Sema/Scope.h>
#include <clang/Sema/TemplateInstCallback.h>

namespace ferry::frontend {
namespace {

/// Clang wants a `local` variable in a kernel's outermost scope. It asks the parser, which is elsewhere by the time
/// of an instantiation; the template itself has passed the check.
class kernel_scope final : public clang::TemplateInstantiationCallback {
 public:
  void initialize(const clang::Sema& /*sema*/) override {}
  void finalize(const clang::Sema& /*sema*/) override {}

  void atTemplateBegin(const clang::Sema& sema, const clang::Sema::CodeSynthesisContext& step) override {
    if (!instantiates_function(step)) return;
    flags_.push_back(sema.getCurScope()->getFlags());
    sema.getCurScope()->setFlags(flags_.back() | clang::Scope::FnScope);
  }

  void atTemplateEnd(const clang::Sema& sema, const clang::Sema::CodeSynthesisContext& step) override {
    if (instantiates_function(step)) sema.getCurScope()->setFlags(flags_.pop_back_val());
  }

 private:
  static bool instantiates_function(const clang::Sema::CodeSynthesisContext& step) {
    return step.Kind == clang::Sema::CodeSynthesisContext::TemplateInstantiation &&
           llvm::isa<clang::FunctionDecl>(step.Entity);
  }

  llvm::SmallVector<unsigned> flags_;
};

}  // namespace

void allow_template_kernels(clang::Sema& sema) {
  for (const auto limit : {clang::diag::err_template_kernel, clang::diag::err_bad_kernel_param_type,
                           clang::diag::err_expected_kernel_void_return_type}) {
    sema.getDiagnostics().setSeverity(limit, clang::diag::Severity::Ignored, {});
  }
  sema.TemplateInstCallbacks.push_back(std::make_unique<kernel_scope>());
}

}  // namespace ferry::frontend
