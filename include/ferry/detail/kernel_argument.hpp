#pragma once

// An argument of a kernel, without its C++ type. The kernel's parameters are known only at run time.

#include <cstddef>
#include <cstdint>
#include <ferry/grid.hpp>
#include <ferry/vector.hpp>
#include <ranges>
#include <type_traits>

namespace ferry::detail {

enum class element_kind : std::uint8_t { any, boolean, signed_integer, unsigned_integer, real, record };

struct kernel_argument {
  enum class form : std::uint8_t { value, container, local, pointer };

  form given;
  element_kind kind;
  std::size_t element_size;
  std::size_t count = 1;
  const void* address = nullptr;
  bool is_writable = false;
  storage_header* storage = nullptr;  ///< of a ferry::vector
};

template <class T>
constexpr element_kind kind_of() {
  if constexpr (std::is_enum_v<T>) {
    return kind_of<std::underlying_type_t<T>>();
  } else if constexpr (std::is_same_v<T, bool>) {
    return element_kind::boolean;
  } else if constexpr (std::is_integral_v<T>) {
    return std::is_signed_v<T> ? element_kind::signed_integer : element_kind::unsigned_integer;
  } else {
    return std::is_floating_point_v<T> ? element_kind::real : element_kind::record;
  }
}

template <class T>
kernel_argument argument_of(kernel_argument::form given, T* address, std::size_t count) {
  static_assert(
      std::is_trivially_copy_constructible_v<T> && std::is_trivially_destructible_v<T> && !std::is_pointer_v<T>,
      "ferry: a kernel takes numbers and plain structs, contiguous containers of them, and ferry::local_memory");
  return {given, kind_of<std::remove_cv_t<T>>(), sizeof(T), count, address, !std::is_const_v<T>};
}

template <class T>
inline constexpr bool is_vector = false;
template <class T>
inline constexpr bool is_vector<vector<T>> = true;

struct argument_maker {
  using form = kernel_argument::form;

  template <class T>
  static kernel_argument of_local(const local_memory<T>& memory) {
    return argument_of<T>(form::local, nullptr, memory.size());
  }

  template <class Given>
  static kernel_argument make(Given&& given) {
    using plain = std::remove_cvref_t<Given>;
    if constexpr (requires { of_local(given); }) {
      return of_local(given);
    } else if constexpr (is_vector<plain>) {
      kernel_argument made =
          argument_of(form::container, static_cast<decltype(given.data())>(given.data_), given.size());
      made.storage = given.storage_;
      return made;
    } else if constexpr (std::ranges::contiguous_range<Given> && std::ranges::sized_range<Given>) {
      return argument_of(form::container, std::ranges::data(given), std::ranges::size(given));
    } else if constexpr (std::is_pointer_v<plain>) {
      return {form::pointer, element_kind::any, 1};
    } else if constexpr (std::is_null_pointer_v<plain>) {
      return {form::container, element_kind::any, 1, 0, nullptr, true};
    } else {
      kernel_argument made = argument_of(form::value, std::addressof(given), 1);
      made.is_writable &= std::is_lvalue_reference_v<Given>;
      return made;
    }
  }
};

}  // namespace ferry::detail
