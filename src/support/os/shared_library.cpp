#include "support/os/shared_library.hpp"

#include <fmt/format.h>
#include <link.h>

namespace ferry::runtime {

shared_library::shared_library(const std::vector<std::string>& names, const std::string& if_missing) {
  std::vector<std::string> problems;
  for (const std::string& name : names) {
    if (const std::optional<shared_library> opened = try_to_open(name, problems)) {
      handle_ = opened->handle_;
      return;
    }
  }
  throw device_error(problems.empty() ? if_missing : fmt::format("{} ({})", if_missing, fmt::join(problems, "; ")));
}

std::optional<shared_library> shared_library::try_to_open(const std::string& name, std::vector<std::string>& problems) {
  if (void* handle = dlopen(name.c_str(), RTLD_NOW | RTLD_LOCAL)) return shared_library(handle);
  const std::string reason = dlerror();
  if (!reason.starts_with(name + ": cannot open shared object file"))
    problems.push_back(fmt::format("{} does not load: {}", name, reason));
  return std::nullopt;
}

std::string shared_library::path() const {
  const link_map* map = nullptr;
  return dlinfo(handle_, RTLD_DI_LINKMAP, static_cast<void*>(&map)) == 0 ? map->l_name : "a library";
}

}  // namespace ferry::runtime
