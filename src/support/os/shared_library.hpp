#pragma once

#include <dlfcn.h>

#include <ferry/error.hpp>
#include <string>
#include <vector>

namespace ferry::runtime {

/// A library opened at run time and never closed.
class shared_library {
 public:
  /// Opens the first that exists, or throws device_error with `if_missing`.
  shared_library(const std::vector<std::string>& names, const std::string& if_missing) {
    for (const std::string& name : names) {
      handle_ = dlopen(name.c_str(), RTLD_NOW | RTLD_LOCAL);
      if (handle_ != nullptr) return;
    }
    throw device_error(if_missing);
  }

  template <class Function>
  void find_if_there(Function*& function, const char* name) const {
    function = reinterpret_cast<Function*>(dlsym(handle_, name));
  }

  template <class Function>
  void find(Function*& function, const char* name) const {
    find_if_there(function, name);
    if (function == nullptr) throw device_error(std::string("CUDA lacks ") + name + "; install version 11.2 or later");
  }

 private:
  void* handle_ = nullptr;
};

}  // namespace ferry::runtime
