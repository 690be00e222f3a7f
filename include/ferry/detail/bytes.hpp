#pragma once

// Elements that move between memories as their bytes.

#include <array>
#include <bit>
#include <cstddef>
#include <cstring>
#include <new>
#include <type_traits>

namespace ferry::detail {

/// This admits pairs and tuples of numbers, which are not trivially copyable since they have an `=` of their own.
template <class T>
concept copies_as_bytes = std::is_trivially_copy_constructible_v<T> && std::is_trivially_destructible_v<T>;

template <class T>
T from_bytes(const std::array<std::byte, sizeof(T)>& bytes) {
  if constexpr (std::is_trivially_copyable_v<T>) {
    return std::bit_cast<T>(bytes);
  } else {
    alignas(T) std::byte aligned[sizeof(T)];
    std::memcpy(aligned, bytes.data(), sizeof(T));
    return *std::launder(reinterpret_cast<const T*>(aligned));
  }
}

/// Returns a T of zero bytes, for a variable whose first value does not matter. T needs no default constructor.
template <class T>
T blank() {
  return from_bytes<T>({});
}

}  // namespace ferry::detail
