// All forms of C++ are compiled for the host's processor, as loops are, and then go the same way.

#include <clang/Lex/Pragma.h>
#include <clang/Lex/Preprocessor.h>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include "frontend/clang/clang_versions.hpp"
#include "frontend/clang/compile_entry.hpp"
#include "frontend/clang/describe_signature.hpp"
#include "frontend/clang/languages.hpp"
#include "frontend/clang/options.hpp"
#include "frontend/clang/rejection.hpp"
#include "frontend/clang/roles.hpp"
#include "frontend/cpp/cpp_names.hpp"
#include "frontend/cpp/generic_templates.hpp"
#include "frontend/cpp/template_kernels.hpp"
#include "frontend/cuda/cuda_arithmetic.hpp"
#include "frontend/cuda/cuda_entry.hpp"
#include "frontend/cuda/cuda_source.hpp"
#include "frontend/cuda/cuda_warps.hpp"
#include "frontend/cuda/host_declarations.hpp"
#include "frontend/translate/source_names.hpp"
#include "frontend/translate/translate.hpp"
#include "module/turns.hpp"

namespace ferry::frontend {
namespace {

using module::address_space;
using module::compile_request;
using module::compile_task;

bool is_opencl(const compile_request& request) { return request.language == module::source_language::opencl_cpp; }
bool is_cuda(const compile_request& request) { return request.language == module::source_language::cuda_cpp; }
bool needs_builtins(const compile_request& request) {
  return is_opencl(request) && request.task >= compile_task::prepare;
}
bool only_checks(const compile_request& request) { return request.task == compile_task::check; }
bool translates(const compile_request& request) { return request.task > compile_task::prepare; }

/// A translation from CUDA to CUDA keeps its casts and shifts as they are written.
bool spells_out_arithmetic(const compile_request& request) {
  return is_cuda(request) && request.task != compile_task::translate_to_cuda;
}

std::unique_ptr<unit> open(const compile_request& request, const std::string& ending, std::vector<source_text> edited) {
  user_options options = read_options(request);
  if (options.standard.empty())
    options.standard = is_opencl(request) ? "-cl-std=clc++2021" : is_cuda(request) ? "-std=c++17" : "-std=c++20";
  std::vector<std::string> arguments{"-x", is_opencl(request) ? "clcpp" : "c++", options.standard,
                                     "-fno-convergent-functions", "-Wno-psabi"};
  // Named early, /usr/include would hide the C headers that libstdc++ includes next.
  if (installation() != "/usr") arguments.insert(arguments.end(), {"-isystem", installation() + "/include"});
  // `(float4)(i, j, 0, 1)` counts as a braced list. Clang declares atomic_fetch_add and its kin only under this macro.
  if (is_opencl(request))
    arguments.insert(arguments.end(), {"-Wno-c++11-narrowing", "-D__opencl_c_atomic_scope_device=1"});
  if (spells_out_arithmetic(request)) arguments.emplace_back(option_to_keep_casts);
  llvm::append_range(arguments, options.for_clang);
  if (translates(request)) llvm::append_range(arguments, options_for_translation);
  source_text main{request.path, request.text};
  if (const auto own = std::ranges::find(edited, main.path, &source_text::path); own != edited.end()) {
    main = *own;
    edited.erase(own);
  } else {
    main.text += ending;
  }
  const source_text macros{options_file, options.macros};
  if (is_cuda(request)) return open_cuda(arguments, main, macros, edited);
  const source_text prelude = is_opencl(request) ? opencl_cpp_prelude(needs_builtins(request))
                                                 : source_text{"/<ferry prelude>", "#include <ferry/item.hpp>\n"};
  return std::make_unique<unit>(arguments, main, std::vector{prelude, macros}, edited);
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
                .symbol = source_.require(called_form_of(defined)),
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

/// One reading of the file, with the entries that the request asks for.
struct reading {
  reading(const compile_request& request, std::vector<source_text> edited)
      : source(open(request, only_checks(request) ? "" : entry_maker::ending(request), std::move(edited))),
        maker(request, *source) {
    source->clang().getPreprocessor().AddPragmaHandler(&maker);
    clang::Sema& sema = source->start(&maker.builtins);
    if (is_opencl(request)) allow_template_kernels(sema);
    is_good = source->parse() && (only_checks(request) || maker.is_done);
  }

  std::unique_ptr<unit> source;
  entry_maker maker;
  bool is_good = false;
};

[[noreturn]] void reject_file(const compile_request& request, const std::string& log) {
  // Host code is skipped, so a launch that Clang stumbles over is in device code.
  if (is_cuda(request) && llvm::StringRef(log).contains("<<<")) {
    reject_source(request.path +
                      " launches a kernel from device code, and Ferry has no dynamic parallelism; launch it from the "
                      "host, or call a __device__ function",
                  log);
  }
  reject_source(request.path + " does not compile", log);
}

std::unique_ptr<reading> read_file(const compile_request& request, module::compile_reply& reply);

/// The fault may lie in the file or in a name. A log of the file alone shows nothing that the user did not write.
[[noreturn]] void explain_failure(const compile_request& request, const unit& failed) {
  compile_request checking = request;
  checking.task = compile_task::check;
  module::compile_reply unused;
  const std::unique_ptr<reading> alone = read_file(checking, unused);
  const std::vector<named_function> functions = defined_functions(alone->source->clang().getASTContext());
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

/// What may mend a reading that failed: templates of C++ for OpenCL that deduce no address spaces, or CUDA without the
/// host's declarations that need a library.
std::vector<source_text> edits_after(const compile_request& request, const unit& failed) {
  const clang::ASTContext& context = failed.clang().getASTContext();
  if (is_opencl(request)) return with_generic_templates(context);
  return is_cuda(request) ? without_bad_host_declarations(context) : std::vector<source_text>();
}

std::unique_ptr<reading> read_file(const compile_request& request, module::compile_reply& reply) {
  std::vector<source_text> edited;
  auto last = std::make_unique<reading>(request, edited);
  reply.files = last->source->files();
  const std::string first_log = last->source->log();
  constexpr int most_edits = 6;  // Each may uncover declarations that used the last.
  for (int round = 0; !last->is_good && round < most_edits; ++round) {
    std::vector<source_text> more = edits_after(request, *last->source);
    if (more.empty()) break;
    for (source_text& file : more) {
      std::erase_if(edited, [&](const source_text& older) { return older.path == file.path; });
      edited.push_back(std::move(file));
    }
    last = std::make_unique<reading>(request, edited);
  }
  if (last->is_good) return last;
  if (!only_checks(request)) explain_failure(request, *last->source);
  if (!is_cuda(request) || edited.empty()) reject_file(request, first_log);
  reject_file(request, last->source->log() +
                           "Before the host's declarations that do not compile were left out, the errors were:\n" +
                           first_log);
}

module::module compile_cuda_entry(const compile_request& request, llvm::Function& code, const entry& described,
                                  const compiler::loop_description& files) {
  const warp_uses uses = find_warp_uses(code, described.signature);
  const bool takes_turns = !request.has_warps && uses.needs_turns();
  llvm::Function& chosen = takes_turns                            ? imitate_warps_in_turns(code, uses)
                           : uses.has_calls && !request.has_warps ? imitate_warps_together(code)
                                                                  : code;
  module::module compiled = compile_entry(chosen, described, files, opencl_builtins());
  if (takes_turns) compiled.hooks.needs.emplace_back(module::turns_need);
  if (request.has_warps && uses.has_calls) compiled.hooks.needs.emplace_back("warps");
  // Lanes that meet need their accesses kept in order, as at a barrier.
  compiled.has_barriers |= uses.has_calls;
  return compiled;
}

/// A translation has no runtime to make items take turns.
llvm::Function& without_warps(llvm::Function& code, const entry& described, const compiler::loop_description& files) {
  const warp_uses uses = find_warp_uses(code, described.signature);
  const auto refuse = [&](const llvm::Instruction* at, const std::string& reason) {
    reject_source(described.signature.name + " cannot be translated to OpenCL C",
                  prefix(site_of(*at, files)) + "error: " + reason + ", or run the CUDA file itself with Ferry\n");
  };
  if (uses.divergent_call != nullptr) {
    refuse(
        uses.divergent_call,
        "OpenCL C has no warps, and its barriers can stand in for them only if the whole block makes this call; move "
        "it out of the branch");
  }
  if (uses.divergent_barrier != nullptr) {
    refuse(uses.divergent_barrier,
           "some threads of a block may miss this barrier, which OpenCL does not allow; see that all reach it");
  }
  if (!uses.waiting_loops.empty()) {
    refuse(uses.waiting_loops.front()->getTerminator(),
           "this loop waits for another thread, which OpenCL need not run until the loop ends; use a barrier or one "
           "atomic operation");
  }
  if (!uses.stores_in_step.empty()) {
    refuse(uses.stores_in_step.front(),
           "OpenCL C has no warps whose threads keep in step round volatile memory; use barriers in place of volatile");
  }
  return uses.has_calls ? imitate_warps_together(code) : code;
}

}  // namespace

void compile_cpp(const compile_request& request, module::compile_reply& reply) {
  const std::unique_ptr<reading> parsed = read_file(request, reply);
  unit& source = *parsed->source;
  entry_maker& maker = parsed->maker;
  reply.names = kernel_names(defined_functions(source.clang().getASTContext()));
  reply.log = source.log();
  if (only_checks(request)) return;

  llvm::Module& module = source.generate();
  compiler::loop_description files{.library_files = source.library_files(), .may_miss_barriers = is_cuda(request)};
  files.library_files.emplace_back(generated_code::file);
  if (is_cuda(request)) mark_cuda_variables(module, source);
  if (spells_out_arithmetic(request)) define_casts_and_shifts(module);
  mark_variables(module);
  maker.builtins.link(module);
  if (request.is_for_host) avoid_zero_divisors(module);
  if (translates(request)) keep_names(module, files);

  translation translated(request);
  for (entry& described : maker.entries) {
    llvm::Function* code = &link_entry(module, described);
    if (is_cuda(request)) code = &take_cuda_variables(*code, described.signature, source);
    find_entry_roles(*code, files, described.signature);
    reply.signatures.push_back(described.signature);
    if (request.task == compile_task::analyze) continue;

    choose_spaces(request, described);
    if (is_cuda(request)) bind_cuda_indices(*code);
    const std::string bounds = is_cuda(request) ? launch_bounds_of(*source.declaration_of(described.symbol)) : "";
    if (translates(request)) {
      if (is_cuda(request) && request.task == compile_task::translate_to_opencl)
        code = &without_warps(*code, described, files);
      translated.add(*code, described, files, maker.builtins, bounds);
      continue;
    }
    module::module compiled = is_cuda(request) ? compile_cuda_entry(request, *code, described, files)
                                               : compile_entry(*code, described, files, maker.builtins);
    compiled.rounds_as_host = !is_opencl(request);
    if (!bounds.empty()) compiled.hooks.preamble += "#define FERRY_LAUNCH_BOUNDS " + bounds + "\n";  // for groups.cl
    reply.modules.push_back(module::serialize(compiled));
  }
  if (translates(request)) reply.text = translated.finish(reply.names);
}

}  // namespace ferry::frontend
