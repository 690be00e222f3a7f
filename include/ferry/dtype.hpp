#pragma once

// The types of numbers as values, and how they match the types of C++.

#include <cstddef>
#include <cstdint>
#include <string_view>
#include <type_traits>

#include <ferry/detail/standard_library.hpp>

namespace ferry {

/// A type of number that is known only at run time.
enum class dtype {
  boolean,
  int8,
  uint8,
  int16,
  uint16,
  int32,
  uint32,
  int64,
  uint64,
  float32,
  float64,
  complex64,
  complex128
};

constexpr bool is_complex(dtype type) noexcept { return type >= dtype::complex64; }
constexpr bool is_real(dtype type) noexcept { return type == dtype::float32 || type == dtype::float64; }
constexpr bool is_integer(dtype type) noexcept { return type > dtype::boolean && type < dtype::float32; }
constexpr bool is_signed_integer(dtype type) noexcept { return is_integer(type) && static_cast<int>(type) % 2 == 1; }

constexpr std::size_t size_of(dtype type) noexcept {
  constexpr std::size_t sizes[] = {1, 1, 1, 2, 2, 4, 4, 8, 8, 4, 8, 8, 16};
  return sizes[static_cast<int>(type)];
}

constexpr std::string_view to_string(dtype type) noexcept {
  constexpr std::string_view names[] = {"bool",  "int8",   "uint8",   "int16",   "uint16",    "int32",     "uint32",
                                        "int64", "uint64", "float32", "float64", "complex64", "complex128"};
  return names[static_cast<int>(type)];
}

namespace detail {

template <class T>
concept device_number = std::is_arithmetic_v<T> && sizeof(T) <= 8;

/// std::complex, without its header.
template <class T>
concept device_complex = requires(T z) { z.imag(); } && std::is_floating_point_v<typename T::value_type> &&
                         sizeof(T) == 2 * sizeof(typename T::value_type) && sizeof(T) <= 16;

}  // namespace detail

template <class T>
concept number = detail::device_number<T> || detail::device_complex<T>;

template <number T>
inline constexpr dtype dtype_of = [] {
  if (detail::device_complex<T>) return sizeof(T) == 8 ? dtype::complex64 : dtype::complex128;
  if (std::is_floating_point_v<T>) return sizeof(T) == 4 ? dtype::float32 : dtype::float64;
  if (std::is_same_v<std::remove_cv_t<T>, bool>) return dtype::boolean;
  return static_cast<dtype>((sizeof(T) == 8   ? 7
                             : sizeof(T) == 4 ? 5
                             : sizeof(T) == 2 ? 3
                                              : 1) +
                            (std::is_signed_v<T> ? 0 : 1));
}();

}  // namespace ferry
