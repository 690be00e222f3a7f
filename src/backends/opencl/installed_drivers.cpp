#include "backends/opencl/installed_drivers.hpp"

#include <dlfcn.h>
#include <fmt/format.h>

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <fstream>

namespace ferry::runtime {
namespace {

/// The files that each name a driver's library, as the loader finds them.
std::vector<std::filesystem::path> registrations() {
  const char* chosen = std::getenv("OCL_ICD_VENDORS");
  const std::filesystem::path usual = "/etc/OpenCL/vendors";
  const std::filesystem::path place = chosen != nullptr && *chosen != '\0' ? chosen : usual;
  if (place.extension() == ".icd") return {place.has_parent_path() ? place : usual / place};
  std::vector<std::filesystem::path> files;
  std::error_code failure;
  for (std::filesystem::directory_iterator each(place, failure), end; !failure && each != end;
       each.increment(failure)) {
    if (each->path().extension() == ".icd") files.push_back(each->path());
  }
  std::ranges::sort(files);
  return files;
}

/// Empty if it loads.
std::string why_not_loaded(const std::string& library) {
  void* handle = dlopen(library.c_str(), RTLD_LAZY | RTLD_LOCAL | RTLD_NODELETE);
  if (handle == nullptr) return dlerror();
  dlclose(handle);
  return {};
}

}  // namespace

std::vector<std::string> problems_of_registered_drivers() {
  std::vector<std::string> problems;
  for (const std::filesystem::path& file : registrations()) {
    std::string library;
    if (std::ifstream text(file); !std::getline(text, library) || library.empty()) continue;
    const std::string reason = why_not_loaded(library);
    if (reason.empty()) continue;
    // A process has one libtbb.so.12, and Ferry's comes first.
    const bool needs_newer_tbb = reason.find("tbb") != std::string::npos;
    problems.push_back(fmt::format("the driver of {} does not load ({}), so {}", file.string(), reason,
                                   needs_newer_tbb ? "put the folder of its own libtbb.so.12 in LD_LIBRARY_PATH"
                                                   : "install it again, or remove that file"));
  }
  return problems;
}

bool has_nvidia_opencl_library() { return why_not_loaded("libnvidia-opencl.so.1").empty(); }

}  // namespace ferry::runtime
