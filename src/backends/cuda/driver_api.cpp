#include "backends/cuda/driver_api.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <ferry/error.hpp>

#include "support/os/shared_library.hpp"
#include "support/unseen_errors.hpp"

namespace ferry::runtime::cuda {

const driver_api& driver() {
  static const driver_api loaded = [] {
    const shared_library library({"libcuda.so.1"},
                                 "libcuda.so.1 was not found; install NVIDIA's driver to use its GPUs");
    driver_api api;
#define FERRY_FIND(name, ...) library.find(api.name, #name);
    FERRY_CUDA_FUNCTIONS(FERRY_FIND)
#undef FERRY_FIND
    library.find_if_there(api.cuCtxGetId, "cuCtxGetId");
    return api;
  }();
  return loaded;
}

void throw_result(result status, const char* doing) {
  const char* meaning = nullptr;
  driver().cuGetErrorString(status, &meaning);
  const std::string message =
      fmt::format("CUDA failed while {}: {} (error {})", doing, meaning != nullptr ? meaning : "unknown error", status);
  if (status == error_out_of_memory) throw out_of_memory(message);
  if (std::ranges::count(errors_of_a_module, status) > 0)
    throw build_error(message, "The driver rejects what NVRTC made. Update the driver, or install an older NVRTC.");
  note_driver_failure();
  if (status == error_context_is_destroyed)
    throw device_error(message + "; the program has reset the device, so call cudaDeviceReset after Ferry's last use");
  if (status == error_driver_mismatch)
    throw device_error(message + "; libcuda and the kernel's module differ, so restart after a driver's update");
  if (status == error_illegal_address) throw device_error(message + "; check the body's indices on the host");
  if (status == error_misaligned_address) {
    throw device_error(message + "; a pointer is not aligned for its type, so copy that value with std::memcpy");
  }
  throw device_error(message);
}

}  // namespace ferry::runtime::cuda
