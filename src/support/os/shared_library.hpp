#pragma once

// Opens the libraries that Ferry does not link, and says why one could not be opened.

#include <dlfcn.h>

#include <ferry/error.hpp>
#include <optional>
#include <string>
#include <vector>

namespace ferry::runtime {

/// A library opened at run time and never closed.
class shared_library {
 public:
  /// Opens the first that loads. Otherwise it throws device_error with `if_missing`, and with the loader's reason for
  /// each file that exists.
  shared_library(const std::vector<std::string>& names, const std::string& if_missing);

  /// Adds the loader's reason to `problems` if the file exists and does not load.
  static std::optional<shared_library> try_to_open(const std::string& name, std::vector<std::string>& problems);

  /// The file that the loader chose.
  std::string path() const;
  bool operator==(const shared_library&) const = default;

  template <class Function>
  void find_if_there(Function*& function, const char* name) const {
    function = reinterpret_cast<Function*>(dlsym(handle_, name));
  }

  template <class Function>
  void find(Function*& function, const char* name) const {
    find_if_there(function, name);
    if (function == nullptr) throw device_error(path() + " lacks " + name + "; install a later version");
  }

 private:
  explicit shared_library(void* handle) : handle_(handle) {}

  void* handle_ = nullptr;
};

}  // namespace ferry::runtime
