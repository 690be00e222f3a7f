#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <filesystem>
#include <string>
#include <string_view>
#include <system_error>
#include <vector>

#include "cli/commands.hpp"

namespace ferry::cli {
namespace {

/// Only an executable that the loader starts can have its malloc replaced.
bool rules_out_heap(std::string_view flag) {
  if (flag.starts_with("--")) flag.remove_prefix(1);
  return flag == "-shared" || flag == "-static" || flag == "-static-pie" || flag == "-r";
}

}  // namespace

void compile(std::span<char* const> arguments) {
  const std::filesystem::path prefix = std::filesystem::canonical("/proc/self/exe").parent_path().parent_path();
  const std::string libraries = prefix / "lib";
  const std::string plugin = prefix / "lib" / "ferry-plugin.so";

  // The user's flags come after these, so a later -std wins. The library comes last, where a linker wants it.
  std::vector<std::string> command{FERRY_CLANG,
                                   "--start-no-unused-arguments",
                                   "-std=c++20",
                                   "-DFERRY_PLUGIN",
                                   "-fplugin=" + plugin,
                                   "-fpass-plugin=" + plugin,
                                   "--end-no-unused-arguments"};
  // Named early, /usr/include would hide the C headers that libstdc++ includes next.
  if (prefix != "/usr") command.insert(command.end() - 1, {"-isystem", prefix / "include"});
  // The loader must look in the heap before any library that the user names, even if the program calls nothing in it.
  if (std::ranges::none_of(arguments, rules_out_heap)) {
    command.insert(command.end() - 1,
                   {"-Wl,--push-state,--no-as-needed", "-Xlinker", libraries + "/libferry-heap.so", "-Wl,--pop-state"});
  }
  command.insert(command.end(), arguments.begin(), arguments.end());
  command.insert(command.end(), {"--start-no-unused-arguments", "-L", libraries, "-lferry", "-Xlinker", "-rpath",
                                 "-Xlinker", libraries, "--end-no-unused-arguments"});

  // For <ferry/mpi.hpp>. Any MPI that the user names comes first, and a program that calls none links none.
  command.insert(command.end(), {"--start-no-unused-arguments", FERRY_MPI_FLAGS "--end-no-unused-arguments"});

  std::vector<char*> words;
  words.reserve(command.size() + 1);
  for (std::string& word : command) words.push_back(word.data());
  words.push_back(nullptr);
  execv(words.front(), words.data());
  throw std::system_error(errno, std::generic_category(), "install the clang-19 package; cannot run " FERRY_CLANG);
}

}  // namespace ferry::cli
