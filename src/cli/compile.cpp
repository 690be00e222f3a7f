#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdlib>
#include <filesystem>
#include <string>
#include <string_view>
#include <system_error>
#include <vector>

#include "cli/commands.hpp"
#include "module/toolchain.hpp"

namespace ferry::cli {
namespace {

/// Only an executable that the loader starts can have its malloc replaced.
bool rules_out_heap(std::string_view flag) {
  if (flag.starts_with("--")) flag.remove_prefix(1);
  return flag == "-shared" || flag == "-static" || flag == "-static-pie";
}

/// Clang would run a linker that is chosen by its path, or by a name that Ferry's folder lacks, without the link step.
/// So the choice goes to the link step instead. Returns whether there was one.
bool pass_on_linker(std::span<char* const> arguments) {
  std::string by_path;
  std::string by_kind;
  std::string folders;
  for (std::size_t k = 0; k < arguments.size(); ++k) {
    const std::string word = arguments[k];
    const std::string value = word.substr(word.find('=') + 1);
    if (word.starts_with("--ld-path=")) by_path = value;
    if (word.starts_with("-fuse-ld="))
      by_kind = value.starts_with('/') || value.empty() || value == "ld" ? value : "ld." + value;
    if (word.starts_with("-B"))
      folders += (word == "-B" && k + 1 < arguments.size() ? arguments[k + 1] : word.substr(2)) + ':';
  }
  const char* more_folders = std::getenv("COMPILER_PATH");
  if (!folders.empty()) {
    if (more_folders != nullptr) folders += std::string(more_folders) + ':';
    folders.pop_back();
    setenv("COMPILER_PATH", folders.c_str(), 1);
  }
  const std::string& chosen = by_path.empty() ? by_kind : by_path;
  if (!chosen.empty()) setenv("FERRY_LD", chosen.c_str(), 1);
  return !chosen.empty();
}

/// Clang would take Ferry's libraries for something to link.
bool has_no_input(std::span<char* const> arguments) {
  return std::ranges::all_of(
      arguments, [](std::string_view word) { return word == "-v" || word == "-###" || word == "--offload"; });
}

/// Clang does not warn of these when it only compiles, or only links.
void add_quietly(std::vector<std::string>& command, const std::vector<std::string>& words) {
  command.emplace_back("--start-no-unused-arguments");
  command.insert(command.end(), words.begin(), words.end());
  command.emplace_back("--end-no-unused-arguments");
}

std::vector<std::string> clang_command(driver language, std::span<char* const> arguments) {
  const std::filesystem::path prefix = std::filesystem::canonical("/proc/self/exe").parent_path().parent_path();
  const std::string libraries = prefix / "lib";
  const std::string plugin = libraries + "/ferry-plugin.so";
  const std::string link_step = libraries + "/ferry/link";
  const bool links_libraries = !has_no_input(arguments) && std::ranges::count(arguments, std::string_view("-r")) == 0;

  // The user's flags come after these, so a later -std wins. The library comes last, where a linker wants it.
  const std::vector<std::string> clang = module::clang_of(prefix);
  std::vector<std::string> command{clang.front()};
  add_quietly(command, {clang.begin() + 1, clang.end()});
  add_quietly(command, {language == driver::cpp ? "-std=c++20" : "--driver-mode=gcc", "-DFERRY_PLUGIN",
                        "-fplugin=" + plugin, "-fpass-plugin=" + plugin, "-B" + link_step});
  // Named early, /usr/include would hide the C headers that libstdc++ includes next.
  if (prefix != "/usr") add_quietly(command, {"-isystem", prefix / "include"});
  // The loader must look in the heap before any library that the user names, even if the program calls nothing in it.
  if (links_libraries && std::ranges::none_of(arguments, rules_out_heap))
    add_quietly(command,
                {"-Wl,--push-state,--no-as-needed", "-Xlinker", libraries + "/libferry-heap.so", "-Wl,--pop-state"});
  const auto is_offload = [](std::string_view word) { return word == "--offload"; };
  const bool offloads = std::ranges::any_of(arguments, is_offload);
  if (offloads) add_quietly(command, {"-fplugin-arg-ferry-offload", "-isystem", prefix / "include/ferry/offload"});
  std::ranges::remove_copy_if(arguments, std::back_inserter(command), is_offload);
  if (pass_on_linker(arguments)) add_quietly(command, {"--ld-path=" + link_step + "/ld"});
  if (!links_libraries) return command;
  add_quietly(command, {"-L", libraries, "-lferry", "-Xlinker", "-rpath", "-Xlinker", libraries});
  // libstdc++'s parallel algorithms call oneTBB wherever its headers are installed.
  if (offloads) add_quietly(command, {"-Wl,--push-state,--as-needed", FERRY_TBB, "-Wl,--pop-state"});
  // For <ferry/mpi.hpp>. Any MPI that the user names comes first, and a program that calls none links none.
  add_quietly(command, {FERRY_MPI_FLAGS});
  return command;
}

}  // namespace

void compile(driver language, std::span<char* const> arguments) {
  std::vector<std::string> command = clang_command(language, arguments);
  std::vector<char*> words;
  words.reserve(command.size() + 1);
  for (std::string& word : command) words.push_back(word.data());
  words.push_back(nullptr);
  execv(words.front(), words.data());
  throw std::system_error(errno, std::generic_category(),
                          "install the Clang that Ferry was built with; cannot run " + command.front());
}

}  // namespace ferry::cli
