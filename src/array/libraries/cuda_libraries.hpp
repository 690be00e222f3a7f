// What cuBLAS, cuSOLVER and cuFFT have in common. Ferry needs none of their headers to build.
#pragma once

#include <string>

#include "array/libraries/installed.hpp"
#include "runtime/devices/device_state.hpp"

namespace ferry::nd {

/// Calls a function by name, with arguments of exactly the types that it declares, and throws if it fails.
class cuda_library {
 public:
  /// `out_of_room` is the status by which it reports a failed allocation. Throws device_error if it is not installed.
  cuda_library(maths_library which, int out_of_room) : library_(open_library(which)), out_of_room_(out_of_room) {}

  template <class... Argument>
  void call(const std::string& function, Argument... arguments) const {
    int (*found)(Argument...) = nullptr;
    library_.find(found, function.c_str());
    check(found(arguments...), function);
  }

  /// The device's handle, which works on its queue. Call it in the device's context.
  void* handle(runtime::device_state& device, const std::string& create, const std::string& set_stream) const;

 private:
  void check(int status, const std::string& function) const;

  runtime::shared_library library_;
  int out_of_room_;
};

const cuda_library& cublas();
void* cublas_handle(runtime::device_state& device);

}  // namespace ferry::nd
