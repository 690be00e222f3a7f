#include "support/installation.hpp"

#include <dlfcn.h>
#include <fmt/format.h>

#include "support/settings.hpp"

namespace ferry::runtime {

std::filesystem::path compiler_path() {
  if (!environment().compiler.empty()) return environment().compiler;
  static const std::filesystem::path beside = [] {
    Dl_info library{};
    dladdr(reinterpret_cast<void*>(&compiler_path), &library);
    return std::filesystem::weakly_canonical(library.dli_fname).parent_path().parent_path() / "bin" / "ferry-compile";
  }();
  return beside;
}

std::string compiler_stamp() {
  const std::filesystem::path compiler = compiler_path();
  std::error_code missing;  // to run it will say so
  return fmt::format("{} {} {}", compiler.string(), std::filesystem::file_size(compiler, missing),
                     std::filesystem::last_write_time(compiler, missing).time_since_epoch().count());
}

}  // namespace ferry::runtime
