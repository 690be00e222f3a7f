#pragma once

// Generic code that is written with these runs as it is on plain values, and records itself on traced ones. So an
// algorithm is written once for the host, the plugin and plain g++.

#include <bit>
#include <ferry/detail/recording.hpp>
#include <new>
#include <utility>

namespace ferry::detail {

template <device_number T>
struct traced {
  term code;
};

template <class First, class Second>
struct both {
  First first;
  Second second;
};

struct nothing {};

/// A literal in recorded code, where any other plain value is a parameter.
template <auto Value>
inline constexpr std::integral_constant<decltype(Value), Value> fixed;

template <class T>
struct untraced_type {
  using type = T;
};
template <class T>
struct untraced_type<traced<T>> {
  using type = T;
};
template <class T, T Value>
struct untraced_type<std::integral_constant<T, Value>> {
  using type = T;
};
template <class T>
using untraced = typename untraced_type<std::remove_cvref_t<T>>::type;

template <class T>
inline constexpr bool is_traced = false;
template <class T>
inline constexpr bool is_traced<traced<T>> = true;
template <class First, class Second>
// NOLINTNEXTLINE(misc-redundant-expression): the two may be one type
inline constexpr bool is_traced<both<First, Second>> = is_traced<First> || is_traced<Second>;

template <class T>
traced<T> lift(traced<T> value) {
  return value;
}
template <device_number T>
traced<T> lift(T value) {
  return {record::parameter(dtype_of<T>, &value)};
}
template <class T, T Value>
traced<T> lift(std::integral_constant<T, Value> /*value*/) {
  return {record::literal(dtype_of<T>, Value)};
}
template <class First, class Second>
auto lift(const both<First, Second>& pair) {
  return both{lift(pair.first), lift(pair.second)};
}

template <class Result, class... Operand>
traced<Result> compute(std::string_view operation, const Operand&... operands) {
  return {record::compute(operation, dtype_of<Result>, {lift(operands).code...})};
}

template <class To, class From>
auto cast(From&& value) {
  if constexpr (!is_traced<std::remove_cvref_t<From>>) {
    return static_cast<To>(std::forward<From>(value));
  } else if constexpr (device_number<To>) {
    return compute<To>("convert", value);
  } else {
    return value;
  }
}

template <class To, class From>
auto reinterpret(From value) {
  if constexpr (is_traced<From>) {
    return compute<To>("reinterpret", value);
  } else {
    return std::bit_cast<To>(value);
  }
}

template <class A, class B>
concept traced_operands = (is_traced<A> || is_traced<B>) && device_number<untraced<A>> && device_number<untraced<B>>;

#define FERRY_TRACE_OPERATOR(op, operand)                                                              \
  template <class A, class B>                                                                          \
    requires traced_operands<A, B>                                                                     \
  auto operator op(const A& a, const B& b) {                                                           \
    using common = decltype(operand);                                                                  \
    return compute<decltype(common() op common())>(#op, cast<common>(lift(a)), cast<common>(lift(b))); \
  }
#define FERRY_TRACE_ARITHMETIC(op) FERRY_TRACE_OPERATOR(op, untraced<A>() + untraced<B>())
FERRY_TRACE_ARITHMETIC(+)
FERRY_TRACE_ARITHMETIC(-)
FERRY_TRACE_ARITHMETIC(*)
FERRY_TRACE_ARITHMETIC(/)
FERRY_TRACE_ARITHMETIC(%)
FERRY_TRACE_ARITHMETIC(&)
FERRY_TRACE_ARITHMETIC(|)
FERRY_TRACE_ARITHMETIC(^)
FERRY_TRACE_ARITHMETIC(==)
FERRY_TRACE_ARITHMETIC(!=)
FERRY_TRACE_ARITHMETIC(<)
FERRY_TRACE_ARITHMETIC(<=)
FERRY_TRACE_ARITHMETIC(>)
FERRY_TRACE_ARITHMETIC(>=)
FERRY_TRACE_OPERATOR(<<, +untraced<A>())
FERRY_TRACE_OPERATOR(>>, +untraced<A>())
// Recorded code computes both sides.
FERRY_TRACE_OPERATOR(&&, true)
FERRY_TRACE_OPERATOR(||, true)
#undef FERRY_TRACE_ARITHMETIC
#undef FERRY_TRACE_OPERATOR

template <class T>
auto operator-(traced<T> x) {
  return compute<decltype(-T())>("-", cast<decltype(-T())>(x));
}
template <class T>
auto operator~(traced<T> x) {
  return compute<decltype(+T())>("~", cast<decltype(+T())>(x));
}
template <class T>
auto operator!(traced<T> x) {
  return compute<bool>("!", cast<bool>(x));
}

template <class Condition, class A, class B>
auto choose(const Condition& condition, const A& if_true, const B& if_false) {
  if constexpr (!is_traced<Condition>) {
    return condition ? if_true : if_false;
  } else if constexpr (device_number<untraced<A>>) {
    using common = std::common_type_t<untraced<A>, untraced<B>>;
    return compute<common>("?", cast<bool>(condition), cast<common>(lift(if_true)), cast<common>(lift(if_false)));
  } else {
    return both{choose(condition, if_true.first, if_false.first), choose(condition, if_true.second, if_false.second)};
  }
}

template <class Condition, class Action>
void when(const Condition& condition, const Action& action) {
  if constexpr (is_traced<Condition>) {
    record::begin_if(condition.code);
    action();
    record::end_block();
  } else if (condition) {
    action();
  }
}

/// A variable for set(), which is traced if `like` is.
template <class Like, class T>
auto variable(const Like& /*like*/, const T& first_value) {
  if constexpr (is_traced<Like>) {
    return cast<untraced<T>>(lift(first_value));
  } else {
    return untraced<T>(first_value);
  }
}

template <class T, class Value>
void set(T& variable, const Value& value) {
  if constexpr (is_traced<T>) {
    record::assign(variable.code, cast<untraced<T>>(lift(value)).code);
  } else if constexpr (std::is_copy_assignable_v<T>) {
    variable = static_cast<T>(value);
  } else {
    ::new (&variable) T(value);
  }
}

template <class Condition, class Action>
void repeat_while(const Condition& condition, const Action& action) {
  if constexpr (is_traced<decltype(condition())>) {
    record::begin_loop();
    record::leave_loop_unless(condition().code);
    action();
    record::end_block();
  } else {
    while (condition()) action();
  }
}

/// The value at one of a hook's pointers.
template <class T>
auto read_argument(int position, std::size_t offset = 0) {
  if constexpr (std::is_same_v<T, nothing>) {
    return nothing();
  } else if constexpr (device_number<T>) {
    return traced<T>{record::read_argument(position, offset, dtype_of<T>)};
  } else {
    return both{read_argument<decltype(T::first)>(position, offset),
                read_argument<decltype(T::second)>(position, offset + offsetof(T, second))};
  }
}

template <class T, class Value>
void write_argument(int position, const Value& value, std::size_t offset = 0) {
  if constexpr (device_number<T>) {
    record::write_argument(position, offset, cast<T>(lift(value)).code);
  } else if constexpr (!std::is_same_v<T, nothing>) {
    write_argument<decltype(T::first)>(position, value.first, offset);
    write_argument<decltype(T::second)>(position, value.second, offset + offsetof(T, second));
  }
}

inline traced<std::int64_t> integer_argument(int position) { return {record::argument(position)}; }

}  // namespace ferry::detail
