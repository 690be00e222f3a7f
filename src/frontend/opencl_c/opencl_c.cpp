// OpenCL C is analysed here. Unless it is guarded, it runs as written: the device's own compiler gets its text.

#include <clang/AST/ASTContext.h>
#include <clang/AST/Attr.h>
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <llvm/IR/Module.h>

#include "frontend/clang/compile_entry.hpp"
#include "frontend/clang/describe_signature.hpp"
#include "frontend/clang/languages.hpp"
#include "frontend/clang/options.hpp"
#include "frontend/clang/rejection.hpp"
#include "frontend/clang/unit.hpp"
#include "frontend/opencl_c/extensions.hpp"
#include "frontend/opencl_c/guarded_opencl_c.hpp"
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

std::vector<std::string> arguments_for(const module::compile_request& request, const user_options& options) {
  std::vector<std::string> arguments{"-nostdlibinc", "-x", "cl", options.standard};
  if (!request.device_macros.empty()) add_device(request.device_macros, arguments);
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
          {options_file, fmt::format("{}{}\n{}", hide_extensions(request.device_macros, options.standard), start_mark,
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
  if (request.task > compile_task::prepare) {
    reject_request(request.path + " is OpenCL C already; Ferry translates C++, from a .clcpp or .cpp file");
  }
  user_options options = read_options(request);
  const std::unique_ptr<unit> source = parse(request, options);
  reply.log = source->log();
  reply.files = source->files();

  std::map<std::string, const clang::FunctionDecl*> functions;
  for (const clang::Decl* declared : source->clang().getASTContext().getTranslationUnitDecl()->decls()) {
    const auto* function = llvm::dyn_cast<clang::FunctionDecl>(declared);
    if (function == nullptr || !function->doesThisDeclarationHaveABody()) continue;
    const bool is_kernel = function->hasAttr<clang::OpenCLKernelAttr>();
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
    if (request.task == compile_task::prepare && !request.is_guarded)
      reply.modules.push_back(module::serialize(describe_footprints(kernel, signature, passes)));
  }
  if (request.task != compile_task::prepare) return;
  reply.text = as_one_file(request, options);
  reply.build_options = fmt::format("{} {}", options.standard, fmt::join(options.for_driver, " "));
  if (!request.is_guarded) return;
  for (const module::signature& kernel : reply.signatures) {
    module::module guarded = compile_guarded(arguments_for(request, options), {request.path, reply.text}, kernel);
    guarded.rounds_as_host = llvm::is_contained(options.for_driver, "-cl-fp32-correctly-rounded-divide-sqrt");
    reply.modules.push_back(module::serialize(guarded));
  }
}

}  // namespace ferry::frontend
