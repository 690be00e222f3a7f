// OpenCL C is analysed here. On an OpenCL device, unless it is guarded, it runs as written: the device's own compiler
// gets its text.

#include <clang/AST/ASTContext.h>
#include <clang/AST/Attr.h>
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <llvm/IR/Module.h>

#include "frontend/clang/clang_versions.hpp"
#include "frontend/clang/compile_entry.hpp"
#include "frontend/clang/describe_signature.hpp"
#include "frontend/clang/languages.hpp"
#include "frontend/clang/options.hpp"
#include "frontend/clang/rejection.hpp"
#include "frontend/clang/unit.hpp"
#include "frontend/opencl_c/extensions.hpp"
#include "frontend/opencl_c/lowered_opencl_c.hpp"
#include "frontend/opencl_c/opencl_footprints.hpp"

namespace ferry::frontend {
namespace {

using module::compile_task;

/// What comes before it in the preprocessor's output is Clang's own.
constexpr std::string_view start_mark = "#define FERRY_SOURCE_STARTS";

/// So that Clang takes the branches that the device's compiler would.
void add_device(const std::vector<std::string>& macros, std::vector<std::string>& arguments) {
  std::string extensions = "-cl-ext=-all,+__opencl_c_int64";
  for (const std::string& macro : macros) {
    const std::string name = macro.substr(0, macro.find('='));
    if (name.starts_with("__opencl_c_")) continue;  // Clang defines these, for the versions that have them
    if (name.starts_with("cl_")) extensions += ",+" + name;
    // OpenCL C 3.0 wants these features to agree with their extensions.
    if (name == "cl_khr_fp64") extensions += ",+__opencl_c_fp64";
    if (name == "cl_khr_3d_image_writes") extensions += ",+__opencl_c_3d_image_writes";
    if (name == "__IMAGE_SUPPORT__") extensions += ",+__opencl_c_images";
    arguments.insert(arguments.end(), {"-U" + name, "-D" + macro});
  }
  arguments.insert(arguments.end(), {"-Xclang", extensions});
}

bool needs_library(const module::compile_request& request) {
  return request.is_portable || request.task > compile_task::prepare;
}

/// The macros that tell a kernel which version and extensions Ferry's own builtins implement.
std::vector<std::string> library_macros() {
  std::vector<std::string> macros{"__OPENCL_VERSION__=120"};
  for (const char* extension :
       {"byte_addressable_store", "fp64", "global_int32_base_atomics", "global_int32_extended_atomics",
        "int64_base_atomics", "int64_extended_atomics", "local_int32_base_atomics", "local_int32_extended_atomics"}) {
    macros.push_back(fmt::format("cl_khr_{}=1", extension));
  }
  return macros;
}

std::vector<std::string> macros_for(const module::compile_request& request) {
  return needs_library(request) ? library_macros() : request.device_macros;
}

std::vector<std::string> arguments_for(const module::compile_request& request, const user_options& options) {
  std::vector<std::string> arguments{"-nostdlibinc", "-x", "cl", options.standard};
  if (const std::vector<std::string> macros = macros_for(request); !macros.empty()) add_device(macros, arguments);
  llvm::append_range(arguments, options.for_clang);
  return arguments;
}

std::unique_ptr<unit> open(const module::compile_request& request, const user_options& options,
                           std::vector<std::string> arguments = {}) {
  arguments.emplace_back("--target=spir64");
  llvm::append_range(arguments, arguments_for(request, options));
  return std::make_unique<unit>(
      arguments, source_text{request.path, request.text},
      std::vector<source_text>{
          {options_file, fmt::format("{}{}\n{}", hide_extensions(macros_for(request), options.standard), start_mark,
                                     options.macros)}});
}

/// Drivers default to 1.2. What does not compile so may be written for 2.0.
std::unique_ptr<unit> parse(const module::compile_request& request, user_options& options) {
  const bool may_choose = options.standard.empty();
  if (may_choose) options.standard = "-cl-std=CL1.2";
  std::unique_ptr<unit> first = open(request, options);
  first->start();
  if (first->parse()) return first;
  if (!may_choose) first->reject();
  options.standard = "-cl-std=CL2.0";
  std::unique_ptr<unit> second = open(request, options);
  second->start();
  if (!second->parse()) (second->errors() < first->errors() ? second : first)->reject();
  return second;
}

/// With includes and conditions resolved and macros left, since the device has its own for builtins.
std::string as_one_file(const module::compile_request& request, const user_options& options) {
  const std::string text = open(request, options, {"-E", "-fdirectives-only", "-fuse-line-directives"})->preprocess();
  return text.substr(text.find('\n', text.find(start_mark)) + 1);
}

}  // namespace

void compile_opencl_c(const module::compile_request& request, module::compile_reply& reply) {
  if (!request.helpers.empty())
    reject_request(
        "of OpenCL C, Ferry translates only kernels; leave out --function, or read it as C++ with -x opencl_cpp");
  user_options options = read_options(request);
  const std::unique_ptr<unit> source = parse(request, options);
  reply.log = source->log();
  reply.files = source->files();

  std::map<std::string, const clang::FunctionDecl*> functions;
  for (const clang::Decl* declared : source->clang().getASTContext().getTranslationUnitDecl()->decls()) {
    const auto* function = llvm::dyn_cast<clang::FunctionDecl>(declared);
    if (function == nullptr || !function->doesThisDeclarationHaveABody()) continue;
    const bool is_kernel = function->hasAttr<kernel_attribute>();
    if (is_kernel) reply.names.push_back(function->getNameAsString());
    if (is_kernel || request.task == compile_task::analyze) functions.emplace(function->getNameAsString(), function);
  }
  if (request.task == compile_task::check) return;

  std::vector<std::string> symbols;
  for (const std::string& name : request.kernels.empty() ? reply.names : request.kernels) {
    const auto found = functions.find(name);
    if (found == functions.end()) reject_unknown_kernel(request, name, reply.names);
    reply.signatures.push_back(describe_signature(*found->second, name));
    symbols.push_back(source->require(*found->second));
  }

  llvm::Module& code = source->generate();
  hide_from_c_library(code);

  compiler::optimizer passes;
  for (const auto [signature, symbol] : llvm::zip_equal(reply.signatures, symbols)) {
    const analyzed_function kernel = with_own_arguments(
        compiler::copy_for_analysis(*code.getFunction("user." + symbol), passes), signature.parameters.size());
    find_roles(kernel, {}, signature);
    if (request.task == compile_task::prepare && !request.is_guarded && !request.is_portable)
      reply.modules.push_back(module::serialize(describe_footprints(kernel, signature, passes)));
  }
  if (request.task == compile_task::analyze) return;
  const source_text whole{request.path, as_one_file(request, options)};
  const std::vector<std::string> arguments = arguments_for(request, options);
  if (request.task != compile_task::prepare) {
    translation translated(request);
    for (const module::signature& kernel : reply.signatures) add_to_translation(arguments, whole, kernel, translated);
    reply.text = translated.finish(reply.names);
    return;
  }
  reply.text = whole.text;
  reply.build_options = fmt::format("{} {}", options.standard, fmt::join(options.for_driver, " "));
  if (!request.is_guarded && !request.is_portable) return;
  for (const module::signature& kernel : reply.signatures) {
    module::module lowered = (request.is_portable ? compile_portable : compile_guarded)(arguments, whole, kernel);
    lowered.rounds_as_host = llvm::is_contained(options.for_driver, "-cl-fp32-correctly-rounded-divide-sqrt");
    reply.modules.push_back(module::serialize(lowered));
  }
}

}  // namespace ferry::frontend
