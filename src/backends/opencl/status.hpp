#pragma once

// Turns OpenCL's status codes into errors, and reads the properties of its objects.

#include <string>
#include <string_view>

#include "backends/opencl/loader.hpp"

namespace ferry::runtime {

/// Throws the Ferry error that an OpenCL status stands for.
[[noreturn]] void throw_status(cl_int status, const char* call);

inline void check(cl_int status, const char* call) {
  if (status != CL_SUCCESS) throw_status(status, call);
}

/// Calls a clCreate* function, whose last parameter receives the status.
template <class Create, class... Argument>
auto create(const char* call, Create function, Argument... arguments) {
  cl_int status = CL_SUCCESS;
  const auto made = function(arguments..., &status);
  check(status, call);
  return made;
}

/// Reads a clGet*Info property of fixed size.
template <class Value, class Query, class... Argument>
Value property(Query query, Argument... arguments) {
  Value value{};
  check(query(arguments..., sizeof(Value), static_cast<void*>(&value), nullptr), "reading a property");
  return value;
}

template <class Query, class... Argument>
std::string text_property(Query query, Argument... arguments) {
  std::size_t size = 0;
  check(query(arguments..., 0, nullptr, &size), "reading a property");
  std::string text(size, 0);
  check(query(arguments..., size, text.data(), nullptr), "reading a property");
  text.erase(text.find_last_not_of(std::string_view(" \0", 2)) + 1);
  return text;
}

inline bool has_extension(cl_device_id device, const char* name) {
  return text_property(clGetDeviceInfo, device, CL_DEVICE_EXTENSIONS).find(name) != std::string::npos;
}

/// Whether the device's memory is the host's, as with a CPU or an integrated GPU.
inline bool has_unified_memory(cl_device_id device) {
  return property<cl_bool>(clGetDeviceInfo, device, CL_DEVICE_HOST_UNIFIED_MEMORY) != 0;
}

}  // namespace ferry::runtime
