#pragma once

// The types of a body's indices, and bounds checked against them.

#include <cstddef>
#include <cstdint>
#include <limits>
#include <source_location>
#include <type_traits>
#include <utility>

#include <ferry/detail/loop_call.hpp>
#include <ferry/extent.hpp>

namespace ferry::detail {

template <class T>
concept bound = std::is_integral_v<T> || (std::is_enum_v<T> && std::is_convertible_v<T, long>);

template <class Parameter>
using index_for = std::conditional_t<std::is_integral_v<std::remove_cvref_t<Parameter>>, std::remove_cvref_t<Parameter>,
                                     std::int64_t>;

template <class... Index>
struct index_types {
  /// What a kernel counts in: 32-bit arithmetic is cheaper on a GPU.
  using carrier = std::conditional_t<((std::numeric_limits<Index>::digits <= 31) && ...), std::int32_t, std::int64_t>;
};

template <class Result, class... Parameter>
index_types<index_for<Parameter>...> parameters_of(Result (*)(Parameter...));
template <class Result, class Class, class... Parameter>
index_types<index_for<Parameter>...> parameters_of(Result (Class::*)(Parameter...) const);

template <class Types, std::size_t Rank>
inline constexpr bool has_rank = false;
template <class... Index, std::size_t Rank>
inline constexpr bool has_rank<index_types<Index...>, Rank> = sizeof...(Index) == Rank;

template <class Body, std::size_t... Dimension>
auto deduce_indices(std::index_sequence<Dimension...> /*dimensions*/) {
  constexpr std::size_t rank = sizeof...(Dimension);
  using all_wide = index_types<decltype(std::int64_t{Dimension})...>;
  if constexpr (requires { requires has_rank<decltype(parameters_of(&Body::operator())), rank>; }) {
    return decltype(parameters_of(&Body::operator())){};
  } else if constexpr (requires(Body& function) { requires has_rank<decltype(parameters_of(function)), rank>; }) {
    return decltype(parameters_of(std::declval<Body&>())){};
  } else {
    return all_wide{};
  }
}

/// The parameter types of a plain body; `int64_t` for a generic one.
template <class Body, std::size_t Rank>
using indices_of = decltype(deduce_indices<Body>(std::make_index_sequence<Rank>{}));

template <class Body, class... Index>
constexpr bool check_callable(index_types<Index...> /*types*/) {
  constexpr bool as_const = std::is_invocable_v<const Body&, Index...>;
  constexpr bool as_mutable = std::is_invocable_v<Body&, Index...>;
  static_assert(as_const || !as_mutable,
                "ferry: a body is shared by all iterations and called as const; remove `mutable`, and keep what an "
                "iteration changes in its own local variables");
  static_assert(as_const || as_mutable, "ferry: the body must take one integer index for each dimension of the loop");
  return as_const;
}

__extension__ using any_integer = __int128;  // holds every signed and unsigned bound

template <class Index>
void set_dimension(index_box& box, std::size_t dimension, any_integer begin, any_integer end,
                   const std::source_location& where) {
  using limits = std::numeric_limits<Index>;
  if (begin < static_cast<any_integer>(limits::min()) || end - 1 > static_cast<any_integer>(limits::max())) {
    const any_integer outside = begin < static_cast<any_integer>(limits::min()) ? begin : end - 1;
    throw_index_too_wide(where, static_cast<std::uint64_t>(outside), outside < 0, limits::digits + limits::is_signed,
                         limits::is_signed);
  }
  if (end - begin > std::numeric_limits<std::int64_t>::max() / static_cast<std::int64_t>(box.size())) {
    throw_too_many_iterations(where);
  }
  box.first[dimension] = static_cast<std::uint64_t>(begin);
  box.count[dimension] = static_cast<std::uint64_t>(end - begin);
}

inline constexpr index_box empty_box{1, {0, 0, 0}, {0, 1, 1}};

struct interval {
  any_integer begin;
  any_integer end;
};

template <class Index>
index_box make_box(index_types<Index> /*types*/, interval range, const std::source_location& where) {
  if (range.end <= range.begin) return empty_box;
  index_box box;
  set_dimension<Index>(box, 0, range.begin, range.end, where);
  return box;
}

template <class... Index, std::size_t Rank>
index_box make_box(index_types<Index...> /*types*/, const extent<Rank>& sizes, const std::source_location& where) {
  for (std::size_t dimension = 0; dimension < Rank; ++dimension) {
    if (sizes[dimension] == 0) return empty_box;
  }
  index_box box{Rank};
  std::size_t dimension = 0;
  ((set_dimension<Index>(box, dimension, 0, sizes[dimension], where), ++dimension), ...);
  return box;
}

}  // namespace ferry::detail
