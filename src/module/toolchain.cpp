#include "module/toolchain.hpp"

namespace ferry::module {

std::vector<std::string> clang_of(const std::filesystem::path& installation) {
  if (std::filesystem::path(FERRY_CLANG).is_absolute()) return {FERRY_CLANG};
  const std::filesystem::path driver = installation / FERRY_CLANG;
  const std::filesystem::path toolchain = driver.parent_path().parent_path();
  // The system's other headers and libraries go with its own C library, so that one wins where it can be built against.
  std::error_code unknown;
  const std::string root = std::filesystem::exists("/usr/include/stdio.h", unknown) ? "/" : toolchain / "sysroot";
  return {driver, "--gcc-toolchain=" + toolchain.string(), "--sysroot=" + root};
}

}  // namespace ferry::module
