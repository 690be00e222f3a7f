#include "backends/host/c_compiler.hpp"

#include <dlfcn.h>
#include <fmt/format.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <cstdlib>
#include <cstring>
#include <ferry/error.hpp>
#include <filesystem>
#include <fstream>
#include <iterator>
#include <sstream>
#include <vector>

#include "support/installation.hpp"
#include "support/os/child_process.hpp"
#include "support/settings.hpp"

namespace ferry::runtime {
namespace {

constexpr std::array flags{"-std=gnu11",
                           "-O3",
                           "-march=native",
                           "-ffp-contract=off",
                           "-fno-math-errno",
                           "-fno-trapping-math",
                           "-fsigned-char",
                           "-fwrapv",
                           "-fno-strict-aliasing",
                           "-fopenmp-simd",
                           "-fPIC",
                           "-Werror=implicit-function-declaration"};

/// Some linkers replace their output file, so it cannot be a memory_file.
struct temporary_folder {
  temporary_folder() {
    std::error_code ignored;
    path = std::filesystem::temp_directory_path(ignored) / "ferry-XXXXXX";
    if (mkdtemp(path.data()) == nullptr) {
      throw build_error(fmt::format("cannot make the folder {}: {}; set TMPDIR to one that can be written", path,
                                    std::generic_category().message(errno)));
    }
  }
  temporary_folder(const temporary_folder&) = delete;
  temporary_folder& operator=(const temporary_folder&) = delete;
  ~temporary_folder() {
    std::error_code ignored;
    std::filesystem::remove_all(path, ignored);
  }

  std::string path;
};

/// Some systems have `cc` without the C library's headers, which it needs.
bool has_usable_cc() {
  if (access("/usr/include/stdio.h", R_OK) != 0) return false;
  const char* path = std::getenv("PATH");
  std::istringstream folders(path == nullptr ? "" : path);
  for (std::string folder; std::getline(folders, folder, ':');) {
    if (access((folder + "/cc").c_str(), X_OK) == 0) return true;
  }
  return false;
}

/// Empty if ferry-compile does the job.
const std::string& system_compiler() {
  static const std::string& chosen =
      *new std::string(environment().c_compiler.empty() && has_usable_cc() ? "cc" : environment().c_compiler);
  return chosen;
}

std::vector<std::string> command_for(const std::string& library) {
  std::vector<std::string> command{compiler_path(), "--host-library", library};
  if (!system_compiler().empty())
    command = {system_compiler(), "-shared", "-pipe", "-s", "-x", "c", "-", "-o", library, "-lm"};
  command.insert(command.end(), flags.begin(), flags.end());
  return command;
}

}  // namespace

const std::string& c_compiler_identity() {
  static const std::string& identity = *new std::string([] {
    // Machines may share a cache, and -march=native means something else on each.
    std::ifstream processors("/proc/cpuinfo");
    std::string line;
    while (std::getline(processors, line) && !line.starts_with("flags") && !line.starts_with("Features")) {
    }
    return fmt::format("{} {} {}", system_compiler().empty() ? compiler_stamp() : system_compiler(),
                       fmt::join(flags, " "), line);
  }());
  return identity;
}

std::string compile_c(const std::string& source) {
  const temporary_folder folder;
  const std::string library = folder.path + "/module.so";
  const std::vector<std::string> command = command_for(library);
  const child_result result = run_child(command, source, std::array{"PATH", "LD_LIBRARY_PATH", "TMPDIR"},
                                        "install a C compiler, or set FERRY_CC to one");
  std::ifstream file(library, std::ios::binary);
  if (result.status != 0 || !file) throw build_error(fmt::format("{} failed", command[0]), result.log);
  return {std::istreambuf_iterator<char>(file), {}};
}

std::shared_ptr<void> load_library(const std::string& binary) {
  const memory_file file(binary);
  // The loader knows a library by its path, and descriptors come back; so each load spells the folder differently.
  static std::atomic<std::uint64_t> loads = 0;
  std::string path = "/proc/self/fd/";
  for (std::uint64_t bits = ++loads; bits != 0; bits /= 2) path += bits % 2 == 1 ? "./" : "/";
  void* handle = dlopen((path + std::to_string(file.descriptor())).c_str(), RTLD_NOW | RTLD_LOCAL);
  return handle == nullptr ? nullptr : std::shared_ptr<void>(handle, dlclose);
}

}  // namespace ferry::runtime
