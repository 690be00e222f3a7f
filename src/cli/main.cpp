#include <CLI/CLI.hpp>
#include <cstdio>
#include <filesystem>
#include <string_view>

#include "cli/commands.hpp"
#include "cli/source_commands.hpp"

namespace {

constexpr int failure = 1;
constexpr int wrong_usage = 2;

int run(std::span<char*> arguments) {
  // Clang's flags pass untouched, --help and --version too.
  using ferry::cli::driver;
  const std::string own_name = std::filesystem::path(arguments.empty() ? "" : arguments[0]).filename();
  for (const auto& [word, language] : {std::pair("c++", driver::cpp), std::pair("cc", driver::c)}) {
    if (own_name == std::string("ferry-") + word) ferry::cli::compile(language, arguments.subspan(1));
    if (arguments.size() > 2 && std::string_view(arguments[1]) == word)
      ferry::cli::compile(language, arguments.subspan(2));
  }

  CLI::App app("Runs ordinary C++ loops on OpenCL, CUDA and host threads.", "ferry");
  app.set_version_flag("--version", "ferry " FERRY_VERSION);
  app.require_subcommand(0, 1);
  app.add_subcommand("c++", "Clang with Ferry's plugin, headers and library; takes all of Clang's flags")->callback([] {
    throw CLI::RequiredError("A file to compile, as in `ferry c++ app.cpp -o app`,");
  });
  app.add_subcommand("cc", "The same for C, whose functions loops can then call")->callback([] {
    throw CLI::RequiredError("A file to compile, as in `ferry cc -c helpers.c`,");
  });

  bool as_json = false;
  CLI::App* devices = app.add_subcommand("devices", "List the devices, and say why a back end has none");
  devices->add_flag("--json", as_json, "Print JSON");
  devices->callback([&] { ferry::cli::list_devices(as_json); });

  ferry::cli::add_source_commands(app);

  CLI::App* cache = app.add_subcommand("cache", "Look at or empty the disk cache of compiled kernels");
  cache->require_subcommand(1);
  cache->add_subcommand("info", "Print its folder and size")->callback(ferry::cli::show_cache);
  cache->add_subcommand("clear", "Remove its entries")->callback(ferry::cli::clear_cache);

  try {
    app.parse(static_cast<int>(arguments.size()), arguments.data());
  } catch (const CLI::ParseError& problem) {
    return app.exit(problem) == 0 ? 0 : wrong_usage;
  }
  if (!app.get_subcommands().empty()) return 0;
  std::fputs(app.help().c_str(), stderr);
  return wrong_usage;
}

}  // namespace

int main(int count, char** arguments) {
  try {
    const int status = run({arguments, static_cast<std::size_t>(count)});
    if (std::fflush(stdout) != 0) throw std::system_error(errno, std::generic_category(), "cannot write the output");
    return status;
  } catch (const ferry::cli::usage_error& problem) {
    std::fprintf(stderr, "ferry: %s\n", problem.what());
    return wrong_usage;
  } catch (const std::exception& problem) {
    std::fprintf(stderr, "ferry: %s\n", problem.what());
    return failure;
  }
}
