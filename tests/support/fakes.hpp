#pragma once

// The controls of the stand-in drivers.

#include <dlfcn.h>

#include <stdexcept>
#include <string>

namespace support {

/// The function fake_<name> of libfake_opencl if that is preloaded, or else of the stand-in for CUDA.
template <class Function>
Function* fake(const std::string& name) {
  const std::string symbol = "fake_" + name;
  void* found = dlsym(RTLD_DEFAULT, symbol.c_str());
  if (found == nullptr) found = dlsym(dlopen("libcuda.so.1", RTLD_NOW), symbol.c_str());
  if (found == nullptr) throw std::runtime_error("this test needs a stand-in driver");
  return reinterpret_cast<Function*>(found);
}

}  // namespace support
