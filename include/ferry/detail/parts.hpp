#pragma once

// The types of an algorithm's elements, values and callables are its *parts*. They decide how its kernels are made.

#include <ferry/functional.hpp>

namespace ferry::detail {

/// Joins several parts into one, for an iterator that stands on others.
template <class... Part>
struct parts;

/// Ferry's own generic function, which can be recorded if the parts that it uses can.
template <class Function, class... Part>
struct composed {
  auto operator()(const auto&... arguments) const { return function(arguments...); }

  Function function;
};

template <class... Part, class Function>
composed<Function, Part...> made_of(const Function& function) {
  return {function};
}

template <class Part>
struct part_traits {
  static constexpr bool can_be_recorded = device_number<Part> || is_standard<Part>;
  static constexpr bool needs_host = is_host_only<Part>;
  static constexpr bool uses_double = std::is_same_v<Part, double>;
};

template <class... Part>
struct part_traits<parts<Part...>> {
  static constexpr bool can_be_recorded = (part_traits<Part>::can_be_recorded && ...);
  static constexpr bool needs_host = (part_traits<Part>::needs_host || ...);
  static constexpr bool uses_double = (part_traits<Part>::uses_double || ...);
};

template <class Function, class... Part>
struct part_traits<composed<Function, Part...>> : part_traits<parts<Part...>> {};

// The functions that these three return refer to the argument, which must outlive them.

template <class Predicate>
auto negation_of(const Predicate& predicate) {
  return made_of<Predicate>([&predicate](const auto&... elements) { return !detail::holds(predicate, elements...); });
}

template <class Compare>
auto converse_of(const Compare& compare) {
  return made_of<Compare>([&compare](const auto& a, const auto& b) { return detail::holds(compare, b, a); });
}

template <class T>
auto equality_with(const T& value) {
  return made_of<T>([&value](const auto& element) { return detail::holds(std::equal_to<>(), element, value); });
}

}  // namespace ferry::detail
