#include "array/libraries/installed.hpp"

#include <algorithm>
#include <array>
#include <mutex>
#include <optional>

#include <fmt/core.h>

#include "backends/cuda/toolkit.hpp"
#include "runtime/devices/registry.hpp"

namespace ferry::nd {
namespace {

struct library_facts {
  const char* name;
  runtime::language serves;
  const char* without_it;
};

constexpr std::array<library_facts, 6> all_facts{{
    {"BLAS", runtime::language::host, "products of matrices on the host are slow"},
    {"LAPACK", runtime::language::host, "there is no linear algebra on the host or on OpenCL"},
    {"CLBlast", runtime::language::opencl, "products of matrices on OpenCL are slow"},
    {"cuBLAS", runtime::language::cuda, "products of matrices on CUDA are slow"},
    {"cuSOLVER", runtime::language::cuda, "there is no linear algebra on CUDA"},
    {"cuFFT", runtime::language::cuda, "there are no Fourier transforms on CUDA"},
}};

/// `versions` are those of its file in CUDA 11, 12 and 13. A release that is too new for the driver or for a GPU would
/// load, and then fail at its first call.
runtime::shared_library open_for_cuda(const char* name, const std::array<int, 3>& versions,
                                      const std::string& missing) {
  constexpr int oldest = 11;
  constexpr int newest = 13;
  int release = newest + 1;
  for (const runtime::device_state* each : runtime::discovered_devices()) {
    if (each->info().speaks == runtime::language::cuda) release = std::min(release, each->info().cuda_release);
  }
  std::vector<std::string> suitable;
  for (int each = std::min(release, newest); each >= oldest; --each)
    suitable.push_back(std::to_string(versions[each - oldest]));
  if (release > newest) suitable.emplace_back();
  return {runtime::cuda::toolkit_files(name, suitable),
          missing + runtime::cuda::how_to_install(name, std::min(release, newest))};
}

runtime::shared_library search_for(maths_library which) {
  const library_facts& facts = all_facts[static_cast<std::size_t>(which)];
  const std::string missing = fmt::format("{} was not found, so {}; ", facts.name, facts.without_it);
  switch (which) {
    case maths_library::blas: {
      const runtime::shared_library found({"libopenblas.so.0", "libblas.so.3"},
                                          missing + "install the package libopenblas0");
      void (*product)() = nullptr;
      found.find(product, "cblas_sgemm");  // some have only Fortran's interface
      return found;
    }
    case maths_library::lapack:
      return {{"libopenblas.so.0", "liblapack.so.3"}, missing + "install the package libopenblas0, or liblapack3"};
    case maths_library::clblast: return {{"libclblast.so.1"}, missing + "install the package libclblast1"};
    case maths_library::cublas: return open_for_cuda("cublas", {11, 12, 13}, missing);
    case maths_library::cusolver: return open_for_cuda("cusolver", {11, 11, 12}, missing);
    default: return open_for_cuda("cufft", {10, 11, 12}, missing);
  }
}

struct search_outcome {
  std::optional<runtime::shared_library> library;
  std::string problem;
};

const search_outcome& outcome_for(maths_library which) {
  static std::mutex mutex;
  static auto& outcomes = *new std::array<search_outcome, all_facts.size()>;
  const std::scoped_lock lock(mutex);
  search_outcome& outcome = outcomes[static_cast<std::size_t>(which)];
  try {
    if (!outcome.library && outcome.problem.empty()) outcome.library = search_for(which);
  } catch (const device_error& missing) {
    outcome.problem = missing.what();
  }
  return outcome;
}

}  // namespace

const runtime::shared_library& open_library(maths_library which) {
  const search_outcome& outcome = outcome_for(which);
  if (!outcome.library) throw device_error(outcome.problem);
  return *outcome.library;
}

bool is_installed(maths_library which) { return outcome_for(which).library.has_value(); }

std::vector<library_report> library_reports() {
  const std::vector<runtime::device_state*> devices = runtime::all_devices();
  std::vector<library_report> reports;
  for (std::size_t k = 0; k < all_facts.size(); ++k) {
    const auto uses_it = [&](const runtime::device_state* each) { return each->info().speaks == all_facts[k].serves; };
    if (std::ranges::none_of(devices, uses_it)) continue;
    const search_outcome& outcome = outcome_for(static_cast<maths_library>(k));
    reports.push_back({all_facts[k].name, outcome.library ? outcome.library->path() : "", outcome.problem});
  }
  return reports;
}

}  // namespace ferry::nd
