#include "cli/source_commands.hpp"

#include "cli/commands.hpp"
#include "program/source_file.hpp"

namespace ferry::cli {
namespace {

using module::source_language;
using words = std::vector<std::string>;

CLI::Option* add_repeated(CLI::App& command, const std::string& name, words& values, const std::string& kind,
                          const std::string& help) {
  return command.add_option(name, values, help)->allow_extra_args(false)->type_name(kind);
}

/// What all three take.
struct source_flags {
  explicit source_flags(CLI::App& command) {
    command
        .add_option("FILE", file,
                    "OpenCL C (.cl), C++ for OpenCL (.clcpp), CUDA C++ (.cu), plain C++ (.cpp) or LLVM IR (.ll)")
        ->required();
    add_repeated(command, "-D", macros, "NAME[=VALUE]", "Define a macro");
    add_repeated(command, "-I", folders, "FOLDER", "Look there for includes");
    command.add_option("--options", options, "Further compiler options, as in --options=-cl-std=CL2.0");
    command.add_option("-x,--language", language, "In place of the extension")->check(CLI::IsMember(languages));
  }

  module::compile_request request() const {
    module::compile_request made =
        source::request_for(file, language.empty() ? std::nullopt : std::optional(languages.at(language)));
    made.option_text = options;
    for (const std::string& macro : macros) made.options.insert(made.options.end(), {"-D", macro});
    for (const std::string& folder : folders) made.options.insert(made.options.end(), {"-I", folder});
    for (const std::string& name : locals) made.spaces[name] = module::address_space::local;
    made.kernels = kernels;
    return made;
  }

  const std::map<std::string, source_language> languages{
      {"opencl_c", source_language::opencl_c}, {"opencl_cpp", source_language::opencl_cpp},
      {"cuda", source_language::cuda_cpp},     {"cuda_cpp", source_language::cuda_cpp},
      {"cpp", source_language::cpp},           {"llvm_ir", source_language::llvm_ir}};
  std::string file, options, language;
  words macros, folders, kernels, locals;
};

void add_analyze(CLI::App& app) {
  CLI::App& command =
      *app.add_subcommand("analyze", "Say which parameters of a kernel are inputs and which are outputs");
  const auto flags = std::make_shared<source_flags>(command);
  add_repeated(command, "-k,--kernel", flags->kernels, "NAME",
               "A function or a template's instance; all kernels without it");
  CLI::Option* csv = command.add_flag("--csv")->description("Print CSV");
  const CLI::Option* json = command.add_flag("--json")->description("Print JSON")->excludes(csv);
  command.callback([=] {
    analyze(flags->request(), *csv ? report_format::csv : *json ? report_format::json : report_format::table);
  });
}

void add_translate(CLI::App& app) {
  struct translate_flags : source_flags {
    using source_flags::source_flags;
    words helpers, globals;
    std::string target = "opencl";
    std::string output;
  };
  CLI::App& command = *app.add_subcommand("translate", "Print kernels or helpers as stand-alone OpenCL C or CUDA");
  const auto flags = std::make_shared<translate_flags>(command);
  add_repeated(command, "-k,--kernel", flags->kernels, "NAME",
               "A kernel, a helper or a template's instance; all kernels without it");
  add_repeated(command, "--function", flags->helpers, "NAME",
               "One that is to be a helper, though it could be a kernel");
  add_repeated(command, "--local", flags->locals, "PARAMETER", "A pointer that leads to local memory");
  add_repeated(command, "--global", flags->globals, "PARAMETER", "A helper's pointer that leads to global memory");
  command.add_option("--to", flags->target, "The language to print")
      ->check(CLI::IsMember({"opencl", "cuda"}))
      ->capture_default_str();
  command.add_option("-o,--output", flags->output, "Write to this file");
  command.callback([=] {
    module::compile_request request = flags->request();
    request.task =
        flags->target == "cuda" ? module::compile_task::translate_to_cuda : module::compile_task::translate_to_opencl;
    request.helpers = flags->helpers;
    for (const std::string& name : flags->globals) request.spaces[name] = module::address_space::global;
    translate(request, flags->output);
  });
}

void add_run(CLI::App& app) {
  CLI::App& command = *app.add_subcommand("run", "Run a kernel with no host code, and time it");
  const auto flags = std::make_shared<source_flags>(command);
  const auto settings = std::make_shared<run_settings>();
  const auto add_sizes = [&](const std::string& name, std::vector<std::int64_t>& sizes, const std::string& help,
                             std::int64_t least) {
    return command.add_option(name, sizes, help)
        ->delimiter(',')
        ->allow_extra_args(false)
        ->type_name("X[,Y[,Z]]")
        ->check(CLI::Range(least, std::numeric_limits<std::int64_t>::max()).description(""));
  };
  command.add_option("VALUES", settings->values, "name=number, or name=file.npy");
  add_repeated(command, "-k,--kernel", flags->kernels, "NAME", "A kernel or a template's instance")
      ->required()
      ->expected(1);
  add_sizes("--size", settings->size, "The number of items", 1)->required();
  add_sizes("--group", settings->group, "The size of a group", 1);
  add_sizes("--offset", settings->offset, "The first item's index", 0);
  add_repeated(command, "--count", settings->counts, "NAME=N", "Give an array another number of elements");
  add_repeated(command, "--local", flags->locals, "PARAMETER", "A pointer of plain C++ that leads to local memory");
  command.add_option("--device", settings->device, "In place of FERRY_DEVICE");
  command.add_option("--save", settings->save, "Write each output there, as NAME.npy")->type_name("FOLDER");
  command.add_option("--seed", settings->seed, "For random inputs")->capture_default_str();
  command.add_option("--repeat", settings->repeats, "How many runs to time")
      ->check(CLI::Range(1, 1'000'000).description(""))
      ->capture_default_str();
  command.callback([=] { run_kernel(flags->request(), *settings); });
}

}  // namespace

void add_source_commands(CLI::App& app) {
  add_analyze(app);
  add_translate(app);
  add_run(app);
}

}  // namespace ferry::cli
