#pragma once

// The exceptions that Ferry throws.

#include <stdexcept>
#include <string>

#include <ferry/detail/standard_library.hpp>

namespace ferry {

class error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// A loop could not be built for a device. No data has changed.
class build_error : public error {
 public:
  explicit build_error(const std::string& message, const std::string& log = {}) : error(message), log_(log) {}

  /// What the device's compiler printed.
  std::string log() const { return log_.what(); }

 private:
  std::runtime_error log_;  // unlike a string, it copies without throwing
};

/// A call or a setting was wrong. No data has changed.
class argument_error : public error {
 public:
  using error::error;
};

/// An index was outside its array. No data has changed.
class index_error : public argument_error {
 public:
  using argument_error::argument_error;
};

/// A device is missing or failed. What the loop may write is unspecified.
class device_error : public error {
 public:
  using error::error;
};

/// A device had no room. No data has changed.
class out_of_memory : public error {
 public:
  using error::error;
};

/// A body threw, or failed an assertion on a device. What the loop may write is unspecified.
class kernel_error : public error {
 public:
  using error::error;
};

}  // namespace ferry
