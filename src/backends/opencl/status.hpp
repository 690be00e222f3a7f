#pragma once

// Turns OpenCL's status codes into errors.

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

}  // namespace ferry::runtime
