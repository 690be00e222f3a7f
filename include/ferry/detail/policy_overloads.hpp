#pragma once

// Puts Ferry's forms of the standard's parallel algorithms beside the library's own.

#include <algorithm>
#include <execution>
#include <ferry/detail/offer.hpp>
#include <numeric>

namespace ferry::detail::policies {

/// What each of Ferry's forms takes first. Calling it runs the library's algorithm on the call's own arguments.
template <class Written>
struct standard_call : Written {
  call_place where;
};
template <class Written>
standard_call(Written, call_place) -> standard_call<Written>;

/// Calls `form` if it takes these arguments.
template <class Form, class Call, class... Argument>
auto choose_form(const Form& form, const Call& call, Argument&... arguments) -> decltype(call()) {
  if constexpr (std::is_invocable_v<const Form&, const Call&, Argument&...>) {
    return form(call, arguments...);
  } else {
    return call();
  }
}

}  // namespace ferry::detail::policies

#define FERRY_ITEMS(...) __VA_ARGS__

// A policy that is taken by value makes the overload more special than the library's, which takes any. Naming the
// policy's type as the first template argument leaves only the library's. Some of those build only if it is const.
#define FERRY_OVERLOAD_FOR(policy_type, name, types, parameters, arguments)                                       \
  template <FERRY_ITEMS types>                                                                                    \
  auto name(execution::policy_type policy, FERRY_ITEMS parameters,                                                \
            ferry::detail::call_place where = ferry::detail::call_place::here()) {                                \
    const auto written = [&] { return std::name<const execution::policy_type&>(policy, FERRY_ITEMS arguments); }; \
    const auto form = [](const auto& call,                                                                        \
                         auto&... given) -> decltype(ferry::detail::policies::name(call, given...)) {             \
      return ferry::detail::policies::name(call, given...);                                                       \
    };                                                                                                            \
    return ferry::detail::policies::choose_form(form, ferry::detail::policies::standard_call{written, where},     \
                                                FERRY_ITEMS arguments);                                           \
  }

/// `types` and `parameters` must be those of the library's declaration, after the policy.
#define FERRY_OVERLOAD(name, types, parameters, arguments)                \
  FERRY_OVERLOAD_FOR(parallel_policy, name, types, parameters, arguments) \
  FERRY_OVERLOAD_FOR(parallel_unsequenced_policy, name, types, parameters, arguments)

// The usual lists of parameters. A range is `first` and `last`, and the rest have a type each.
#define FERRY_OVERLOAD_RANGE(name) FERRY_OVERLOAD(name, (class In), (In first, In last), (first, last))
#define FERRY_OVERLOAD_RANGE_1(name) \
  FERRY_OVERLOAD(name, (class In, class A), (In first, In last, A a), (first, last, a))
#define FERRY_OVERLOAD_RANGE_2(name) \
  FERRY_OVERLOAD(name, (class In, class A, class B), (In first, In last, A a, B b), (first, last, a, b))
#define FERRY_OVERLOAD_RANGE_3(name)                                                              \
  FERRY_OVERLOAD(name, (class In, class A, class B, class C), (In first, In last, A a, B b, C c), \
                 (first, last, a, b, c))
#define FERRY_OVERLOAD_RANGE_4(name)                                                                            \
  FERRY_OVERLOAD(name, (class In, class A, class B, class C, class D), (In first, In last, A a, B b, C c, D d), \
                 (first, last, a, b, c, d))
#define FERRY_OVERLOAD_RANGE_VALUE(name) \
  FERRY_OVERLOAD(name, (class In, class T), (In first, In last, const T& value), (first, last, value))
#define FERRY_OVERLOAD_COUNTED(name) FERRY_OVERLOAD(name, (class In, class Size), (In first, Size size), (first, size))
#define FERRY_OVERLOAD_COUNTED_1(name) \
  FERRY_OVERLOAD(name, (class In, class Size, class A), (In first, Size size, A a), (first, size, a))
#define FERRY_OVERLOAD_COUNTED_VALUE(name) \
  FERRY_OVERLOAD(name, (class In, class Size, class T), (In first, Size size, const T& value), (first, size, value))
#define FERRY_OVERLOAD_TWO_RANGES(name)                                                                    \
  FERRY_OVERLOAD(name, (class In, class Other), (In first, In last, Other other, Other end),               \
                 (first, last, other, end))                                                                \
  FERRY_OVERLOAD(name, (class In, class Other, class A), (In first, In last, Other other, Other end, A a), \
                 (first, last, other, end, a))
#define FERRY_OVERLOAD_TWO_RANGES_OUT(name)                                                                      \
  FERRY_OVERLOAD(name, (class In, class Other, class Out), (In first, In last, Other other, Other end, Out out), \
                 (first, last, other, end, out))                                                                 \
  FERRY_OVERLOAD(name, (class In, class Other, class Out, class A),                                              \
                 (In first, In last, Other other, Other end, Out out, A a), (first, last, other, end, out, a))
