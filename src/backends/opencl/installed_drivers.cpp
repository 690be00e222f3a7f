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

/// The dynamic loader's message, or nothing if the library loads.
std::string why_not_loaded(const std::string& library) {
  void* handle = dlopen(library.c_str(), RTLD_LAZY | RTLD_LOCAL | RTLD_NODELETE);
  if (handle == nullptr) return dlerror();
  dlclose(handle);
  return {};
}

/// A process has only one libtbb.so.12, and the system's comes with Ferry, before any driver. So a driver that was
/// built for a later oneTBB lacks some functions, even if it brings its own copy. A later copy serves Ferry too.
///
/// The cure is not LD_LIBRARY_PATH, since the folder of Intel's driver would also replace OpenCL's loader and hwloc.
std::string cure_for(const std::string& reason) {
  const std::size_t end_of_path = reason.find(": undefined symbol: _ZN3tbb");
  if (end_of_path == std::string::npos) return "so install it again, or remove that file";
  const auto own = std::filesystem::path(reason.substr(0, end_of_path)).replace_filename("libtbb.so.12");
  std::error_code unreadable;
  return "since it needs a newer oneTBB than this process has loaded, so " +
         (std::filesystem::exists(own, unreadable) ? "run with LD_PRELOAD=" + own.string()
                                                   : "set LD_PRELOAD to the libtbb.so.12 that came with the driver");
}

}  // namespace

std::vector<std::string> problems_of_registered_drivers() {
  std::vector<std::string> problems;
  for (const std::filesystem::path& file : registrations()) {
    std::string library;
    if (std::ifstream text(file); !std::getline(text, library) || library.empty()) continue;
    const std::string reason = why_not_loaded(library);
    if (reason.empty()) continue;
    problems.push_back(fmt::format("the driver of {} does not load ({}), {}", file.string(), reason, cure_for(reason)));
  }
  return problems;
}

bool has_nvidia_opencl_library() { return why_not_loaded("libnvidia-opencl.so.1").empty(); }

}  // namespace ferry::runtime
