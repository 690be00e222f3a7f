#pragma once

// The standard's parallel algorithms that make objects in raw memory. This is C++17, since unchanged programs include
// it.

#include <ferry/detail/policy_loops.hpp>
#include <memory>

namespace ferry::detail::policies {

template <class Out>
using object_of = typename std::iterator_traits<Out>::value_type;

/// An object that needs its destructor owns something, which only the host can give it or take back. So `destroy` has
/// no form here either.
template <class Out>
using raw_output = std::enable_if_t<std::is_trivially_destructible_v<object_of<Out>>, output<Out>>;

/// Calls `make(place, i)` for the memory of each element.
template <class Call, class Out, class Size, class Make>
Out make_each(const Call& call, Out out, Size size, const Make& make) {
  const auto count = std::max<std::int64_t>(static_cast<std::int64_t>(size), 0);
  each_index<Out>(call, count, [out, make](auto i) {
    make(const_cast<std::remove_cv_t<object_of<Out>>*>(std::addressof(*policies::after(out, i))), i);
  });
  return policies::after(out, count);
}

template <class Call, class In, class Size, class Out, class = input<In>, class = raw_output<Out>>
Out uninitialized_copy_n(const Call& call, In first, Size size, Out out) {
  return policies::make_each(
      call, out, size, [first](void* place, auto i) { ::new (place) object_of<Out>(*policies::after(first, i)); });
}

template <class Call, class In, class Out, class = input<In>, class = raw_output<Out>>
Out uninitialized_copy(const Call& call, In first, In last, Out out) {
  return policies::uninitialized_copy_n(call, first, policies::length(first, last), out);
}

/// The library's form returns only the output's end, where the standard has a pair.
template <class Call, class In, class Size, class Out, class = input<In>, class = raw_output<Out>,
          class = std::enable_if_t<std::is_same_v<std::invoke_result_t<const Call&>, Out>>>
Out uninitialized_move_n(const Call& call, In first, Size size, Out out) {
  return policies::uninitialized_copy_n(call, std::make_move_iterator(first), size, out);
}

template <class Call, class In, class Out, class = input<In>, class = raw_output<Out>>
Out uninitialized_move(const Call& call, In first, In last, Out out) {
  return policies::uninitialized_copy_n(call, std::make_move_iterator(first), policies::length(first, last), out);
}

template <class Call, class Out, class Size, class T, class = raw_output<Out>>
Out uninitialized_fill_n(const Call& call, Out out, Size size, const T& value) {
  return policies::make_each(call, out, size, [own = policies::kept(value)](void* place, auto /*index*/) {
    ::new (place) object_of<Out>(own());
  });
}

template <class Call, class Out, class T, class = raw_output<Out>>
void uninitialized_fill(const Call& call, Out first, Out last, const T& value) {
  policies::uninitialized_fill_n(call, first, policies::length(first, last), value);
}

template <class Call, class Out, class Size, class = raw_output<Out>>
Out uninitialized_value_construct_n(const Call& call, Out out, Size size) {
  return policies::make_each(call, out, size, [](void* place, auto /*index*/) { ::new (place) object_of<Out>(); });
}

template <class Call, class Out, class = raw_output<Out>>
void uninitialized_value_construct(const Call& call, Out first, Out last) {
  policies::uninitialized_value_construct_n(call, first, policies::length(first, last));
}

/// A trivial constructor leaves nothing to do.
template <class Call, class Out, class Size, class = raw_output<Out>,
          class = std::enable_if_t<!std::is_trivially_default_constructible_v<object_of<Out>>>>
Out uninitialized_default_construct_n(const Call& call, Out out, Size size) {
  return policies::make_each(call, out, size, [](void* place, auto /*index*/) { ::new (place) object_of<Out>; });
}

template <class Call, class Out>
auto uninitialized_default_construct(const Call& call, Out first, Out last)
    -> decltype(void(policies::uninitialized_default_construct_n(call, first, 0))) {
  policies::uninitialized_default_construct_n(call, first, policies::length(first, last));
}

}  // namespace ferry::detail::policies

// NOLINTBEGIN(bugprone-std-namespace-modification,cert-dcl58-cpp,performance-unnecessary-value-param)
namespace std {

FERRY_OVERLOAD_RANGE_1(uninitialized_copy)
FERRY_OVERLOAD_COUNTED_1(uninitialized_copy_n)
FERRY_OVERLOAD_RANGE_1(uninitialized_move)
FERRY_OVERLOAD_COUNTED_1(uninitialized_move_n)
FERRY_OVERLOAD_RANGE_VALUE(uninitialized_fill)
FERRY_OVERLOAD_COUNTED_VALUE(uninitialized_fill_n)
FERRY_OVERLOAD_RANGE(uninitialized_value_construct)
FERRY_OVERLOAD_COUNTED(uninitialized_value_construct_n)
FERRY_OVERLOAD_RANGE(uninitialized_default_construct)
FERRY_OVERLOAD_COUNTED(uninitialized_default_construct_n)

}  // namespace std
// NOLINTEND(bugprone-std-namespace-modification,cert-dcl58-cpp,performance-unnecessary-value-param)
