#include "array/libraries/cuda_libraries.hpp"

#include <map>
#include <mutex>
#include <utility>

#include <fmt/core.h>

namespace ferry::nd {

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
  static const cuda_library library(maths_library::cublas, 3);
  return library;
}

void* cublas_handle(runtime::device_state& device) {
  return cublas().handle(device, "cublasCreate_v2", "cublasSetStream_v2");
}

}  // namespace ferry::nd
