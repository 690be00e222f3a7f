#include "backends/cuda/toolkit.hpp"

#include <dlfcn.h>
#include <fmt/format.h>
#include <sys/auxv.h>

#include <algorithm>
#include <bit>
#include <cstdlib>
#include <filesystem>
#include <sstream>

namespace ferry::runtime::cuda {
namespace {

using std::filesystem::path;

path folder_in(const char* variable) {
  const char* value = std::getenv(variable);
  return value != nullptr ? value : "";
}

std::vector<path> children_of(const path& folder) {
  std::vector<path> children;
  std::error_code failure;
  for (std::filesystem::directory_iterator each(folder, failure), end; !failure && each != end; each.increment(failure))
    children.push_back(each->path());
  std::ranges::sort(children);
  return children;
}

/// The folders into which pip may have installed wheels for this process.
std::vector<path> package_folders() {
  std::vector<path> folders;
  // Ferry's own wheel lies beside NVIDIA's.
  if (Dl_info own{}; dladdr(reinterpret_cast<const void*>(&package_folders), &own) != 0) {
    path folder;
    for (const path& part : path(own.dli_fname).lexically_normal()) {
      folder /= part;
      if (part == "site-packages" || part == "dist-packages") folders.push_back(folder);
    }
  }
  std::istringstream listed(folder_in("PYTHONPATH").string());
  for (std::string folder; std::getline(listed, folder, ':');) folders.emplace_back(folder);
  // A virtual environment need not be active. /proc/self/exe would follow its link to the system's Python.
  const char* program = std::bit_cast<const char*>(getauxval(AT_EXECFN));
  const path bin = path(program != nullptr ? program : "").parent_path();
  const path home = folder_in("HOME");
  for (const path& prefix : {bin.filename() == "bin" ? bin / ".." : path(), folder_in("VIRTUAL_ENV"),
                             folder_in("CONDA_PREFIX"), home.empty() ? home : home / ".local"}) {
    if (prefix.empty()) continue;
    for (const path& child : children_of(prefix / "lib")) {
      if (child.filename().string().starts_with("python3")) folders.push_back(child / "site-packages");
    }
  }
  std::erase(folders, path());
  return folders;
}

/// The folders to look in, best first. An empty path stands for the loader's own search.
std::vector<path> library_folders() {
  std::vector<path> folders;
  const auto add_toolkit = [&](const path& root) {
    if (!root.empty()) folders.insert(folders.end(), {root / "lib64", root / "lib"});
  };
  add_toolkit(folder_in("CUDA_HOME"));
  folders.emplace_back();
  for (const path& packages : package_folders()) {
    for (const path& wheel : children_of(packages / "nvidia")) folders.push_back((wheel / "lib").lexically_normal());
  }
  add_toolkit(folder_in("CONDA_PREFIX"));
  add_toolkit("/usr/local/cuda");
  return folders;
}

}  // namespace

std::vector<std::string> toolkit_files(std::string_view name, const std::vector<std::string>& versions) {
  std::vector<std::string> files;
  for (const path& folder : library_folders()) {
    for (const std::string& version : versions) {
      const path file = folder / fmt::format("lib{}.so{}{}", name, version.empty() ? "" : ".", version);
      std::error_code unreadable;
      if (folder.empty() || std::filesystem::exists(file, unreadable)) files.push_back(file);
    }
  }
  return files;
}

std::string how_to_install(std::string_view wheel, int release) {
  // From CUDA 13 on, a wheel's name no longer has the release.
  return fmt::format("run `pip install nvidia-{}{}`, or set CUDA_HOME to a toolkit of CUDA {}", wheel,
                     release < 13 ? fmt::format("-cu{}", release) : "", release);
}

}  // namespace ferry::runtime::cuda
