#pragma once

// What ferry::expression takes, and the types of its results.

#include <cstdint>
#include <type_traits>
#include <utility>

#include <ferry/detail/kernel_argument.hpp>
#include <ferry/nd/elementwise.hpp>
#include <ferry/vector.hpp>

namespace ferry::detail {

template <class T>
inline constexpr bool are_elements = false;
template <number T>
inline constexpr bool are_elements<vector<T>> = true;
template <class T>
inline constexpr bool are_elements<expression<T>> = true;

template <class T>
concept elements = are_elements<std::remove_cvref_t<T>>;
template <class T>
concept operand = elements<T> || number<std::remove_cvref_t<T>>;

template <class T>
struct element_type : std::remove_cvref<T> {};
template <elements T>
struct element_type<T> : std::type_identity<typename std::remove_cvref_t<T>::value_type> {};
template <class T>
using element_in = typename element_type<T>::type;

template <class T>
inline constexpr int number_kind = device_complex<T>             ? 3
                                   : std::is_floating_point_v<T> ? 2
                                                                 : !std::is_same_v<T, bool>;

/// Whether A gives way to B: a real to a complex number, and a plain number to elements of its kind or a higher one.
template <class A, class B>
inline constexpr bool yields_to =
    (device_complex<element_in<B>> && !device_complex<element_in<A>>) ||
    (!elements<A> && elements<B> && std::cmp_less_equal(number_kind<element_in<A>>, number_kind<element_in<B>>));

template <class A, class B>
auto find_common_element() {
  using first = element_in<A>;
  using second = element_in<B>;
  if constexpr (yields_to<A, B>) {
    return second();
  } else if constexpr (yields_to<B, A>) {
    return first();
  } else if constexpr (device_complex<first>) {  // NOLINT(bugprone-branch-clone): it takes dependent types for equal
    return std::conditional_t<(sizeof(first) < sizeof(second)), second, first>();
  } else {
    return std::common_type_t<first, second>();
  }
}
template <class A, class B>
using common_element = decltype(find_common_element<A, B>());

template <class T>
struct part_of : std::type_identity<T> {};
template <device_complex T>
struct part_of<T> : std::type_identity<typename T::value_type> {};

template <class T>
using same_type = T;
template <class T>
using truth_type = bool;
template <class T>
using part_type = typename part_of<T>::type;
template <class T>
using inexact_type = std::conditional_t<std::is_integral_v<T>, double, T>;
template <class T>
using total_type =
    std::conditional_t<!std::is_integral_v<T>, T,
                       std::conditional_t<std::is_unsigned_v<T> && number_kind<T> != 0, std::uint64_t, std::int64_t>>;

template <class X>
nd::operand to_operand(X&& x) {
  if constexpr (is_vector<std::remove_cvref_t<X>>) {
    return {argument_maker::make(x).storage, dtype_of<element_in<X>>, static_cast<std::int64_t>(x.size())};
  } else {
    return std::forward<X>(x);
  }
}

/// Throws argument_error for a plain integer that the type cannot hold.
nd::operand as_type(nd::operand x, dtype type);
nd::array as_elements(nd::operand x, dtype type);
// Unlike arrays, vectors must have one length.
nd::array combine_elements(nd::operation op, dtype type, nd::operand a, nd::operand b);
nd::array choose_elements(dtype type, nd::operand condition, nd::operand if_true, nd::operand if_false);

}  // namespace ferry::detail
