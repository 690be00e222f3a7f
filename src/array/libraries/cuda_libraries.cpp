#include "array/libraries/cuda_libraries.hpp"

#include <map>
#include <mutex>
#include <utility>

#include <fmt/core.h>

namespace ferry::nd {
namespace {

/// The newest version comes first.
std::vector<std::string> files_of_cuda_library(std::string_view name, const std::vector<int>& versions) {
  std::vector<std::string> files;
  for (const char* folder : {"", "/usr/local/cuda/lib64/"}) {
    files.push_back(fmt::format("{}lib{}.so", folder, name));
    for (const int version : versions) files.push_back(fmt::format("{}lib{}.so.{}", folder, name, version));
  }
  return files;
}

}  // namespace

cuda_library::cuda_library(std::string_view name, const std::vector<int>& versions, int out_of_room)
    : library_(files_of_cuda_library(name, versions),
               fmt::format("lib{0}.so was not found; install the CUDA toolkit, or the Python package nvidia-{0}, and "
                           "add its folder to LD_LIBRARY_PATH",
                           name)),
      out_of_room_(out_of_room) {}

void cuda_library::check(int status, const std::string& function) const {
  if (status == 0) return;
  if (status == out_of_room_) throw out_of_memory(function + " found no room on the device; free some memory there");
  throw device_error(fmt::format("{} failed with status {}; use another device, or another version of CUDA's libraries",
                                 function, status));
}

void* cuda_library::handle(runtime::device_state& device, const std::string& create,
                           const std::string& set_stream) const {
  static std::mutex mutex;
  static auto& handles = *new std::map<std::pair<const cuda_library*, const runtime::device_state*>, void*>;
  const std::scoped_lock lock(mutex);
  void*& kept = handles[{this, &device}];
  if (kept != nullptr) return kept;
  void* made = nullptr;
  call(create, &made);
  call(set_stream, made, device.driver().native_queue());
  return kept = made;
}

const cuda_library& cublas() {
  static const cuda_library library("cublas", {13, 12, 11}, 3);
  return library;
}

bool has_cublas() {
  static const bool is_there = [] {
    try {
      cublas();
      return true;
    } catch (const device_error&) {
      return false;
    }
  }();
  return is_there;
}

void* cublas_handle(runtime::device_state& device) {
  return cublas().handle(device, "cublasCreate_v2", "cublasSetStream_v2");
}

}  // namespace ferry::nd
