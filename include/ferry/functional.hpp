#pragma once

// Function objects for reductions and scans, and the way in which algorithms call any function object.

#include <ferry/detail/traced.hpp>
#include <ferry/placement.hpp>
#include <functional>

namespace ferry {

/// As std::min<T>, for a reduction or a scan.
template <class T = void>
struct minimum {
  T operator()(const T& a, const T& b) const { return b < a ? b : a; }
};

template <>
struct minimum<void> {
  template <class A, class B>
  auto operator()(const A& a, const B& b) const {
    return detail::choose(b < a, b, a);
  }
};

template <class T = void>
struct maximum {
  T operator()(const T& a, const T& b) const { return a < b ? b : a; }
};

template <>
struct maximum<void> {
  template <class A, class B>
  auto operator()(const A& a, const B& b) const {
    return detail::choose(a < b, b, a);
  }
};

namespace detail {

/// A functor that Ferry can record: its `generic` form, and the type that it converts its operands to, or void.
template <class Function>
struct standard_functor {};

#define FERRY_STANDARD_FUNCTOR(name)                \
  template <class T>                                \
    requires(std::is_void_v<T> || device_number<T>) \
  struct standard_functor<name<T>> {                \
    using generic = name<void>;                     \
    using operand = T;                              \
  };
// clang-format off
FERRY_STANDARD_FUNCTOR(std::plus) FERRY_STANDARD_FUNCTOR(std::minus) FERRY_STANDARD_FUNCTOR(std::multiplies)
FERRY_STANDARD_FUNCTOR(std::divides) FERRY_STANDARD_FUNCTOR(std::modulus) FERRY_STANDARD_FUNCTOR(std::negate)
FERRY_STANDARD_FUNCTOR(std::equal_to) FERRY_STANDARD_FUNCTOR(std::not_equal_to) FERRY_STANDARD_FUNCTOR(std::less)
FERRY_STANDARD_FUNCTOR(std::less_equal) FERRY_STANDARD_FUNCTOR(std::greater) FERRY_STANDARD_FUNCTOR(std::greater_equal)
FERRY_STANDARD_FUNCTOR(std::logical_and) FERRY_STANDARD_FUNCTOR(std::logical_or)
FERRY_STANDARD_FUNCTOR(std::logical_not) FERRY_STANDARD_FUNCTOR(std::bit_and) FERRY_STANDARD_FUNCTOR(std::bit_or)
FERRY_STANDARD_FUNCTOR(std::bit_xor) FERRY_STANDARD_FUNCTOR(std::bit_not) FERRY_STANDARD_FUNCTOR(minimum)
FERRY_STANDARD_FUNCTOR(maximum)
#undef FERRY_STANDARD_FUNCTOR

template <>
struct standard_functor<std::identity> {
  using generic = std::identity;
  using operand = void;
};
// clang-format on
template <>
struct standard_functor<std::ranges::less> : standard_functor<std::less<>> {};
template <>
struct standard_functor<std::ranges::greater> : standard_functor<std::greater<>> {};
template <>
struct standard_functor<std::ranges::equal_to> : standard_functor<std::equal_to<>> {};

template <class Function>
concept is_standard = requires { typename standard_functor<Function>::generic; };

/// Whether it is one of these standard functors, and sees values of type T unchanged.
template <class Function, class T, class... Generic>
concept works_as =
    is_standard<Function> && (std::is_same_v<typename standard_functor<Function>::generic, Generic> || ...) &&
    (std::is_void_v<typename standard_functor<Function>::operand> ||
     std::is_same_v<typename standard_functor<Function>::operand, T>);

template <class Function, class T>
concept commutative =
    device_number<T> && (works_as<Function, T, std::plus<>, std::multiplies<>, std::bit_and<>, std::bit_or<>,
                                  std::bit_xor<>, std::logical_and<>, std::logical_or<>> ||
                         (std::is_integral_v<T> && works_as<Function, T, minimum<>, maximum<>>));

/// Calls the user's function on plain or traced values.
template <class Function, class... Argument>
auto call(const Function& function, Argument&&... arguments) {
  if constexpr (!(is_traced<std::remove_cvref_t<Argument>> || ...) && std::is_member_pointer_v<Function>) {
    return std::invoke(function, std::forward<Argument>(arguments)...);
  } else if constexpr (!(is_traced<std::remove_cvref_t<Argument>> || ...) || !is_standard<Function>) {
    return unwrap(function)(std::forward<Argument>(arguments)...);
  } else if constexpr (std::is_void_v<typename standard_functor<Function>::operand>) {
    return typename standard_functor<Function>::generic()(lift(arguments)...);
  } else {
    using operand = typename standard_functor<Function>::operand;
    return cast<std::invoke_result_t<Function, std::conditional_t<true, operand, Argument>...>>(
        typename standard_functor<Function>::generic()(cast<operand>(lift(arguments))...));
  }
}

template <class Function, class... Argument>
auto holds(const Function& predicate, const Argument&... arguments) {
  return cast<bool>(detail::call(predicate, arguments...));
}

template <class Real>
auto is_nan(const Real& x) {
  return x != x;  // NOLINT(misc-redundant-expression)
}

/// As the comparator says, except that the standard ones put NaNs last.
template <class Compare, class A, class B>
auto comes_before(const Compare& compare, const A& a, const B& b) {
  if constexpr (std::is_floating_point_v<untraced<B>> && device_number<untraced<A>> &&
                works_as<Compare, untraced<B>, std::less<>, std::greater<>>) {
    return detail::holds(compare, a, b) || (is_nan(b) && !is_nan(a));
  } else {
    return detail::holds(compare, a, b);
  }
}

}  // namespace detail
}  // namespace ferry
