#pragma once

// A single number whose type is known only at run time.

#include <array>
#include <cstddef>
#include <cstring>

#include <ferry/dtype.hpp>

namespace ferry::nd {

/// One number of any dtype, on the host.
class scalar {
 public:
  scalar(dtype type, const void* bytes) noexcept : type_(type) { std::memcpy(bytes_.data(), bytes, size_of(type)); }
  template <number T>
  scalar(const T& value) noexcept : scalar(dtype_of<T>, &value) {}

  dtype type() const noexcept { return type_; }
  const std::byte* data() const noexcept { return bytes_.data(); }

  /// As a device casts: integers wrap, reals truncate, and an imaginary part is dropped.
  scalar to(dtype type) const noexcept;

  template <number T>
  T as() const noexcept {
    T value;
    std::memcpy(static_cast<void*>(&value), to(dtype_of<T>).data(), sizeof value);
    return value;
  }

 private:
  dtype type_;
  std::array<std::byte, 16> bytes_{};
};

/// The type of each part of a complex number. Any other type is its own.
constexpr dtype part_type(dtype type) noexcept {
  return type == dtype::complex64 ? dtype::float32 : type == dtype::complex128 ? dtype::float64 : type;
}

/// Bools and integers count as doubles.
constexpr dtype inexact_type(dtype type) noexcept { return type < dtype::float32 ? dtype::float64 : type; }

/// The type in which two arrays meet, by NumPy's rules.
dtype promote(dtype a, dtype b) noexcept;

}  // namespace ferry::nd
