#include "support/os/source_lines.hpp"

#include <dlfcn.h>
#include <fmt/format.h>
#include <link.h>
#include <unistd.h>

#include <array>
#include <ferry/error.hpp>
#include <filesystem>
#include <sstream>

#include "support/os/child_process.hpp"

namespace ferry::runtime {

std::string source_line_of(std::uintptr_t instruction) {
  Dl_info image{};
  link_map* loaded = nullptr;
  // NOLINTNEXTLINE(performance-no-int-to-ptr)
  if (dladdr1(reinterpret_cast<void*>(instruction), &image, reinterpret_cast<void**>(&loaded), RTLD_DL_LINKMAP) == 0)
    return fmt::format("{:#x}", instruction);
  const std::string offset = fmt::format("{:#x}", instruction - loaded->l_addr);
  const std::string binary = *loaded->l_name != '\0' ? loaded->l_name : fmt::format("/proc/{}/exe", getpid());
  std::string without_line = std::filesystem::path(image.dli_fname).filename().string() + '+' + offset;
  try {
    const std::array<std::string, 5> command{"addr2line", "--inlines", "--exe", binary, offset};
    const std::array variables{"PATH"};
    std::istringstream lines(run_child(command, "", variables, "").output);
    for (std::string line; std::getline(lines, line);) {
      line = line.substr(0, line.find(" (discriminator"));
      if (line.starts_with("??") || line.ends_with(":?") || line.ends_with(":0") ||
          line.find("/include/c++/") != std::string::npos)
        continue;
      return std::filesystem::path(line).lexically_proximate(std::filesystem::current_path());
    }
  } catch (const std::runtime_error&) {
    return without_line;
  }
  return without_line;
}

}  // namespace ferry::runtime
