// Both forms of C++ are compiled for the host's processor, as loops are, and then go the same way.

#include <clang/Lex/Pragma.h>
#include <clang/Lex/Preprocessor.h>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include "frontend/clang/compile_entry.hpp"
#include "frontend/clang/describe_signature.hpp"
#include "frontend/clang/languages.hpp"
#include "frontend/clang/options.hpp"
#include "frontend/clang/rejection.hpp"
#include "frontend/clang/roles.hpp"
#include "frontend/cpp/cpp_names.hpp"
#include "frontend/cpp/template_kernels.hpp"
#include "frontend/translate/translate.hpp"

namespace ferry::frontend {
namespace {

using module::address_space;
using module::compile_request;
using module::compile_task;

bool is_opencl(const compile_request& request) { return request.language == module::source_language::opencl_cpp; }
bool needs_builtins(const compile_request& request) {
  return is_opencl(request) && request.task >= compile_task::prepare;
}
bool translates(const compile_request& request) { return request.task > compile_task::prepare; }

std::unique_ptr<unit> open(const compile_request& request, const std::string& ending) {
  user_options options = read_options(request);
  if (options.standard.empty()) options.standard = is_opencl(request) ? "-cl-std=clc++2021" : "-std=c++20";
  std::vector<std::string> arguments{"-x", is_opencl(request) ? "clcpp" : "c++", options.standard,
                                     "-fno-convergent-functions", "-Wno-psabi"};
  // Named early, /usr/include would hide the C headers that libstdc++ includes next.
  if (installation() != "/usr") arguments.insert(arguments.end(), {"-isystem", installation() + "/include"});
  // `(float4)(i, j, 0, 1)` counts as a braced list. Clang declares atomic_fetch_add and its kin only under this macro.
  if (is_opencl(request))
    arguments.insert(arguments.end(), {"-Wno-c++11-narrowing", "-D__opencl_c_atomic_scope_device=1"});
  llvm::append_range(arguments, options.for_clang);
  const source_text prelude = is_opencl(request) ? opencl_cpp_prelude(needs_builtins(request))
                                                 : source_text{"/<ferry prelude>", "#include <ferry/item.hpp>\n"};
  return std::make_unique<unit>(arguments, source_text{request.path, request.text + ending},
                                std::vector<source_text>{prelude, {options_file, options.macros}});
}

bool parse(unit& source, clang::ASTMutationListener* listener = nullptr) {
  clang::Sema& sema = source.start(listener);
  if (sema.getLangOpts().OpenCL) allow_template_kernels(sema);
  return source.parse();
}

std::vector<std::string> kernel_names(const std::vector<named_function>& functions) {
  std::vector<std::string> names;
  for (const named_function& function : functions) {
    if (function.is_kernel && !llvm::is_contained(names, function.name)) names.push_back(function.name);
  }
  return names;
}

std::vector<std::string> names_asked_for(const compile_request& request) {
  std::vector<std::string> names = request.kernels;
  llvm::append_range(names, request.helpers);
  return names;
}

/// Runs at the end of the user's text, where all is declared and templates can still be instantiated.
class entry_maker final : public clang::PragmaHandler {
 public:
  entry_maker(const compile_request& request, unit& source)
      : PragmaHandler("ferry_entries"), request_(request), source_(source) {}

  /// The parser reads ahead, so empty declarations come between the names and the pragma.
  static std::string ending(const compile_request& request) {
    const char* to_name_functions =
        is_opencl(request) ? "#pragma OPENCL EXTENSION __cl_clang_function_pointers : enable" : "";
    return fmt::format("\n\n{}\n# 1 \"<kernel name>\" 3\n{};;\n#pragma ferry_entries\n", to_name_functions,
                       naming_code(names_asked_for(request)));
  }

  void HandlePragma(clang::Preprocessor& preprocessor, clang::PragmaIntroducer introducer,
                    clang::Token& /*name*/) override {
    preprocessor.DiscardUntilEndOfDirective();
    clang::Sema& sema = source_.clang().getSema();
    if (source_.errors() > 0) return;
    const std::vector<named_function> chosen = choose(sema.getASTContext());
    if (llvm::is_contained(llvm::map_range(chosen, std::mem_fn(&named_function::declared)), nullptr)) return;
    for (const named_function& function : chosen) sema.MarkFunctionReferenced(introducer.Loc, function.declared);
    sema.PerformPendingInstantiations();
    if (source_.errors() > 0 ||
        !llvm::all_of(chosen, [](const named_function& each) { return each.declared->hasBody(); }))
      return;

    generated_code code(sema);
    for (const named_function& function : chosen) add_entry(code, function);
    if (needs_builtins(request_)) builtins.define(source_, code);
    code.enter(introducer.Loc);
    is_done = true;
  }

  bool is_done = false;
  std::vector<entry> entries;
  opencl_builtins builtins;

 private:
  std::vector<named_function> choose(const clang::ASTContext& context) const {
    std::vector<named_function> chosen;
    for (const auto [k, name] : llvm::enumerate(names_asked_for(request_))) {
      clang::FunctionDecl* function = named_at(context, k);
      chosen.push_back({name, function, function != nullptr && is_kernel(*function) && k < request_.kernels.size()});
    }
    if (!chosen.empty()) return chosen;

    chosen = defined_functions(context);
    const bool has_kernels = llvm::any_of(chosen, std::mem_fn(&named_function::is_kernel));
    std::erase_if(chosen,
                  [&](const named_function& each) { return each.is_template() || (has_kernels && !each.is_kernel); });
    return chosen;
  }

  void add_entry(generated_code& code, const named_function& function) {
    const clang::FunctionDecl& defined = *function.declared->getDefinition();
    entry added{.signature = describe_signature(defined, function.name),
                .is_helper = translates(request_) && !function.is_kernel,
                .symbol = source_.require(defined),
                .number = entries.size()};
    if (added.is_helper && !defined.getReturnType()->isVoidType()) {
      added.result = describe_value(code.context(), defined.getReturnType().getNonReferenceType());
    }
    define_entry(code, defined, added);
    entries.push_back(std::move(added));
  }

  const compile_request& request_;
  unit& source_;
};

/// The fault may lie in the file or in a name. A log of the file alone shows nothing that the user did not write.
[[noreturn]] void explain_failure(const compile_request& request, const unit& failed) {
  const std::unique_ptr<unit> alone = open(request, "");
  if (!parse(*alone)) alone->reject();
  const std::vector<named_function> functions = defined_functions(alone->clang().getASTContext());
  for (const auto [k, name] : llvm::enumerate(names_asked_for(request))) {
    const clang::FunctionDecl* found = named_at(failed.clang().getASTContext(), k);
    if (found != nullptr && llvm::StringRef(name).contains(found->getName())) continue;  // not Clang's guess at a typo
    const llvm::StringRef base = llvm::StringRef(name).split('<').first.trim();
    const auto is_named = [&](const named_function& each) { return each.name == base; };
    const auto known = llvm::find_if(functions, is_named);
    if (known == functions.end()) reject_unknown_kernel(request, name, kernel_names(functions));
    if (base.size() < name.size()) continue;
    if (known->is_template())
      reject_request(fmt::format("'{0}' is a template; name an instance of it, as in {0}<float>", name));
    if (llvm::count_if(functions, is_named) > 1)
      reject_request(fmt::format("several functions are named '{}'; give the kernel a name of its own", name));
  }
  if (failed.errors() == 0)
    reject_request(fmt::format("{} declares a function that was asked for, and does not define it", request.path));
  reject_source(fmt::format("{} does not compile for {}", request.path, fmt::join(names_asked_for(request), ", ")),
                failed.log());
}

/// A pointer of plain C++, or a generic one, leads where the request says.
void choose_spaces(const compile_request& request, entry& described) {
  for (const auto [k, parameter] : llvm::enumerate(described.signature.parameters)) {
    if (parameter.space != address_space::unnamed) continue;
    const auto chosen = request.spaces.find(module::name_of(parameter, k));
    parameter.space = chosen != request.spaces.end() ? chosen->second
                      : described.is_helper          ? address_space::own
                                                     : address_space::global;
  }
}

void find_entry_roles(llvm::Function& code, const compiler::loop_description& files, module::signature& signature) {
  compiler::optimizer passes;
  analyzed_function function{compiler::copy_for_analysis(code, passes)};
  for (std::size_t k = 0; k < signature.parameters.size(); ++k)
    function.arguments.push_back(function.code.getArg(entry::address_of(k)));
  find_roles(function, files, signature);
}

}  // namespace

void compile_cpp(const compile_request& request, module::compile_reply& reply) {
  const bool only_checks = request.task == compile_task::check;
  const std::unique_ptr<unit> source = open(request, only_checks ? "" : entry_maker::ending(request));
  entry_maker maker(request, *source);
  source->clang().getPreprocessor().AddPragmaHandler(&maker);
  const bool is_parsed = parse(*source, &maker.builtins);
  if (only_checks && !is_parsed) source->reject();
  if (!only_checks && !(is_parsed && maker.is_done)) explain_failure(request, *source);
  reply.names = kernel_names(defined_functions(source->clang().getASTContext()));
  reply.log = source->log();
  reply.files = source->files();
  if (only_checks) return;

  llvm::Module& module = source->generate();
  compiler::loop_description files{.library_files = source->library_files()};
  files.library_files.emplace_back(generated_code::file);
  mark_variables(module);
  maker.builtins.link(module);

  std::vector<translated_function> translated;
  for (entry& described : maker.entries) {
    llvm::Function& code = link_entry(module, described);
    find_entry_roles(code, files, described.signature);
    reply.signatures.push_back(described.signature);
    if (request.task == compile_task::analyze) continue;

    choose_spaces(request, described);
    module::module compiled = compile_entry(
        code, described, translates(request) ? local_passing::apart : local_passing::one_block, files, maker.builtins);
    compiled.rounds_as_host = !is_opencl(request);
    reply.modules.push_back(module::serialize(compiled));
    translated.push_back({described, std::move(compiled)});
  }
  if (translates(request)) reply.text = translate(request, translated, reply.names);
}

}  // namespace ferry::frontend
