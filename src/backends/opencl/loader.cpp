#include "backends/opencl/loader.hpp"

#include <dlfcn.h>

#include <ferry/error.hpp>
#include <string>

namespace ferry::runtime {

bool has_opencl_loader() {
  // It is global, so that a preloaded tracer or simulator comes first, and finds the loader after itself.
  static const bool is_there = dlopen("libOpenCL.so.1", RTLD_LAZY | RTLD_GLOBAL) != nullptr;
  return is_there;
}

void* find_opencl_function(const char* name) {
  if (!has_opencl_loader()) throw device_error(no_opencl_loader);
  void* function = dlsym(RTLD_DEFAULT, name);
  if (function == nullptr) throw device_error(std::string("libOpenCL.so.1 lacks ") + name + "; install a newer one");
  return function;
}

}  // namespace ferry::runtime
