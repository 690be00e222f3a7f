#include "frontend/opencl_c/lowered_opencl_c.hpp"

#include <clang/Lex/Pragma.h>
#include <clang/Lex/Preprocessor.h>
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <llvm/IR/Module.h>
#include <llvm/Support/Regex.h>

#include "frontend/clang/compile_entry.hpp"
#include "frontend/clang/rejection.hpp"
#include "frontend/opencl_c/guarded_builtins.hpp"
#include "frontend/opencl_c/library_builtins.hpp"
#include "frontend/translate/source_names.hpp"

namespace ferry::embedded {
extern const std::string_view guarded_prelude;
}

namespace ferry::frontend {
namespace {

/// Writes a kernel's entry in OpenCL C, as define_entry does in C++.
std::string entry_in_c(generated_code& code, const clang::FunctionDecl& kernel) {
  clang::ASTContext& ast = code.context();
  const auto pointer_to = [&](clang::QualType type) {
    return code.name_of(
        ast.getPointerType(ast.getAddrSpaceQualType(type.getUnqualifiedType(), clang::LangAS::opencl_private)));
  };
  const std::string size = code.name_of(ast.getSizeType());
  std::string parameters = pointer_to(ast.VoidTy) + " ferry_shape";
  for (unsigned k = 0; k < entry::indices; ++k) parameters += fmt::format(", {} ferry_i{}", size, k);
  parameters += fmt::format(", {} ferry_result", pointer_to(ast.VoidTy));
  std::vector<std::string> arguments;
  for (const auto [k, parameter] : llvm::enumerate(kernel.parameters())) {
    const clang::QualType type = parameter->getType();
    parameters += fmt::format(", {0} ferry_address{2}, {1} ferry_count{2}",
                              type->isPointerType() ? code.name_of(type) : pointer_to(type), size, k);
    arguments.push_back(fmt::format("{}ferry_address{}", type->isPointerType() ? "" : "*", k));
  }
  return fmt::format("#undef {0}\nvoid ferry_entry({1}) {{ {0}({2}); }}\n", kernel.getName().str(), parameters,
                     fmt::join(arguments, ", "));
}

/// One kernel in the IR, with its entry and its builtins.
class lowered_kernel final : public clang::PragmaHandler {
 public:
  enum class builtins_from : std::uint8_t { device, library };

  lowered_kernel(std::vector<std::string> arguments, const source_text& source, const module::signature& kernel,
                 builtins_from supplier)
      : PragmaHandler("ferry_entries"),
        described{.signature = kernel},
        builtins(std::bind_front(&lowered_kernel::define, this),
                 supplier == builtins_from::device
                     ? "the guards cannot follow this form of the builtin '{}'"
                     : "Ferry lacks this form of the builtin '{}'; run the kernel on an OpenCL device"),
        supplier_(supplier) {
    arguments.insert(arguments.begin(), {"-fno-convergent-functions", "-w"});
    source_ = std::make_unique<unit>(
        arguments, source_text{source.path, source.text + "\n\n;;\n#pragma ferry_entries\n"},
        std::vector<source_text>{
            {"/<ferry builtins>", fmt::format("#pragma clang system_header\n{}", embedded::guarded_prelude)}});
    source_->clang().getPreprocessor().AddPragmaHandler(this);
    source_->start(&builtins);
    if (!source_->parse()) source_->reject();

    llvm::Module& code = source_->generate();
    files.library_files = source_->library_files();
    files.library_files.emplace_back(generated_code::file);
    builtins.link(code);
    start = code.getFunction("ferry_entry");
    hide_from_c_library(code);
    of_library_.link(code);
    mark_variables(code);
  }

  /// Runs at the end of the user's text, where it is known which builtins were used.
  void HandlePragma(clang::Preprocessor& preprocessor, clang::PragmaIntroducer introducer,
                    clang::Token& /*name*/) override {
    preprocessor.DiscardUntilEndOfDirective();
    if (source_->errors() > 0) return;
    clang::Sema& sema = source_->clang().getSema();
    generated_code code(sema);
    const auto* kernel = sema.LookupSingleName(sema.TUScope, &code.context().Idents.get(described.signature.name), {},
                                               clang::Sema::LookupOrdinaryName);
    builtins.define(*source_, code);
    code.add(entry_in_c(code, *llvm::cast<clang::FunctionDecl>(kernel)));
    code.enter(introducer.Loc);
  }

  module::module compile() {
    avoid_zero_divisors(*start->getParent());
    module::module compiled = compile_entry(*start, described, files, builtins);
    // The host's ABI passes a short vector as a number, so only the format tells.
    const llvm::Regex prints_vector("^([^%]|%[^v])*%[-+ #0-9.]*v[0-9]");
    if (llvm::any_of(compiled.texts, [&](const std::string& text) { return prints_vector.match(text); }))
      reject_source("a printf has a vector; print its components");
    compiled.hooks.preamble.insert(0, of_device_.relays_for(compiled.hooks.functions));
    return compiled;
  }

  entry described;
  opencl_builtins builtins;
  compiler::loop_description files;
  llvm::Function* start = nullptr;

 private:
  std::optional<std::string> define(generated_code& code, const clang::FunctionDecl& builtin,
                                    const std::string& symbol) {
    return supplier_ == builtins_from::device || guarded_builtins::is_macro(code, builtin)
               ? of_device_.define(code, builtin, symbol)
               : of_library_.define(code, builtin, symbol);
  }

  builtins_from supplier_;
  guarded_builtins of_device_;
  library_builtins of_library_;
  std::unique_ptr<unit> source_;
};

}  // namespace

module::module compile_guarded(const std::vector<std::string>& arguments, const source_text& source,
                               const module::signature& kernel) {
  try {
    module::module compiled =
        lowered_kernel(arguments, source, kernel, lowered_kernel::builtins_from::device).compile();
    compiled.hooks.needs.emplace_back("builtins");
    // NVIDIA's compiler also fuses across statements, and a checked kernel must round as the unchecked one does.
    if (source.text.find("FP_CONTRACT") == std::string::npos)
      compiled.hooks.preamble.insert(0, "#pragma OPENCL FP_CONTRACT ON\n");
    return compiled;
  } catch (const rejection& refused) {
    reject_source(kernel.name + " cannot be guarded; run it without FERRY_CHECK and FERRY_TIMEOUT",
                  refused.log.empty() ? refused.what() : refused.log);
  }
}

module::module compile_portable(const std::vector<std::string>& arguments, const source_text& source,
                                const module::signature& kernel) {
  return lowered_kernel(arguments, source, kernel, lowered_kernel::builtins_from::library).compile();
}

void add_to_translation(const std::vector<std::string>& arguments, const source_text& source,
                        const module::signature& kernel, translation& translated) {
  std::vector<std::string> with_names = arguments;
  llvm::append_range(with_names, options_for_translation);
  const lowered_kernel lowered(with_names, source, kernel, lowered_kernel::builtins_from::library);
  keep_names(*lowered.start->getParent(), lowered.files);
  translated.add(*lowered.start, lowered.described, lowered.files, lowered.builtins);
}

}  // namespace ferry::frontend
