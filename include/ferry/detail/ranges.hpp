#pragma once

// An algorithm's arguments: ranges, lone iterators and pairs of iterators.

#include <algorithm>
#include <ferry/detail/bytes.hpp>
#include <ferry/detail/job.hpp>
#include <ferry/detail/vector_iterator.hpp>
#include <ranges>

namespace ferry::detail {

template <class T>
inline constexpr bool is_vector_iterator = false;
template <class T>
inline constexpr bool is_vector_iterator<vector_iterator<T>> = true;

template <class T>
concept any_range = std::ranges::range<T>;

/// A range, or an iterator to the start of one.
template <class T>
concept range_or_iterator = any_range<T> || std::input_or_output_iterator<std::remove_cvref_t<T>>;

/// An array is a range in its own right, and not the end of one.
template <class Last, class First>
concept end_for = std::input_or_output_iterator<First> && !std::is_array_v<std::remove_reference_t<Last>> &&
                  std::same_as<std::remove_cvref_t<Last>, First>;

/// A second range of an algorithm. After an array, a pointer into it is rather the end of the first.
template <class Given, class First>
concept range_after = range_or_iterator<Given> &&
                      !(std::is_array_v<std::remove_reference_t<First>> && end_for<Given, std::decay_t<First>>);

template <class Iterator>
struct iterator_pair {
  Iterator begin() const { return first; }
  Iterator end() const { return last; }

  Iterator first;
  Iterator last;
};

template <range_or_iterator Given>
auto start_of(Given& given) {
  if constexpr (any_range<Given&>) {
    return std::ranges::begin(given);
  } else {
    return given;
  }
}

template <class Given>
using iterator_of = decltype(start_of(std::declval<Given&>()));

template <class Given>
using element_of = std::iter_value_t<iterator_of<Given>>;

template <any_range Range>
std::int64_t length_of(Range& range) {
  static_assert(!std::is_same_v<std::ranges::sentinel_t<Range>, std::unreachable_sentinel_t>,
                "ferry: this range has no end; give it one, or pass only its begin()");
  return static_cast<std::int64_t>(std::ranges::distance(range));
}

/// Whether its elements lie one after another in a vector or in host memory.
template <class Given>
inline constexpr bool is_stored = std::contiguous_iterator<iterator_of<Given>>;

/// Describes the memory of an argument. For a range that is not stored, the result has a size and no address.
template <class Given>
sequence sequence_of(Given& given) {
  using T = element_of<Given>;
  const auto start = start_of(given);
  sequence found{.is_range = any_range<Given&>, .element_size = sizeof(T), .alignment = alignof(T)};
  if constexpr (any_range<Given&>) found.size = length_of(given);
  if constexpr (is_vector_iterator<iterator_of<Given>>) {
    found.storage = start.storage_;
    found.data = const_cast<T*>(start.data_);
    found.first = start.index_;
    found.is_range |= found.data == nullptr;  // an empty vector
  } else if constexpr (is_stored<Given>) {
    static_assert(copies_as_bytes<T>, "ferry: an algorithm moves elements as bytes; use a plain struct");
    found.data = static_cast<void*>(const_cast<T*>(std::to_address(start)));
  }
  return found;
}

template <class T>
iterator_pair<vector_iterator<T>> range_of(const sequence& stored) {
  const vector_iterator<T> first(stored.storage, static_cast<T*>(stored.data), stored.first);
  return {first, first + stored.size};
}

/// Throws argument_error if the ends are in the wrong order. A job checks that itself, but only for a range that it
/// gets whole.
template <class Range>
std::int64_t checked_length(const char* algorithm, Range& range) {
  check_bounds(algorithm, sequence_of(range));
  return length_of(range);
}

/// As in the standard library, a negative count gives no elements. Throws argument_error if there are too few.
template <class Given>
iterator_pair<iterator_of<Given>> first_n(const char* algorithm, Given& given, std::int64_t count) {
  require_room(algorithm, sequence_of(given), count, "a range");
  return {start_of(given), start_of(given) + std::max<std::int64_t>(count, 0)};
}

/// How many elements come before `middle`. Throws argument_error if it lies outside the range.
template <class Range>
std::int64_t offset_in(const char* algorithm, Range& range, const iterator_of<Range>& middle) {
  const auto offset = static_cast<std::int64_t>(middle - start_of(range));
  if (offset < 0 || offset > checked_length(algorithm, range))
    throw_for(algorithm, "its middle lies outside its range; pass an iterator from the first to the last");
  return offset;
}

/// A small callable might lie in an element of an output, where the call would overwrite it. So this returns a copy of
/// such a one, and a reference to any other.
template <class... Out, class Function>
decltype(auto) apart_from(const Function& function) {
  if constexpr (requires {
                  requires std::is_class_v<Function> && std::is_trivially_copy_constructible_v<Function> &&
                               ((sizeof(Function) <= sizeof(element_of<Out>)) || ...);
                }) {
    return Function(function);
  } else {
    return (function);
  }
}

}  // namespace ferry::detail

/// The form of an algorithm whose first range is two iterators.
#define FERRY_TAKES_ITERATORS(algorithm)                                                             \
  template <class First, detail::end_for<First> Last, class... Rest>                                 \
  auto algorithm(First first, Last&& last, Rest&&... rest) {                                         \
    return ferry::algorithm(detail::iterator_pair<First>{first, last}, std::forward<Rest>(rest)...); \
  }

/// The form whose second range is two iterators. It comes before FERRY_TAKES_ITERATORS, which may then call it.
#define FERRY_TAKES_SECOND_ITERATORS(algorithm)                                                          \
  template <detail::any_range In, class First, detail::end_for<First> Last, class... Rest>               \
    requires(!std::is_array_v<std::remove_reference_t<In>>)                                              \
  auto algorithm(In&& in, First first, Last&& last, Rest&&... rest) {                                    \
    return ferry::algorithm(in, detail::iterator_pair<First>{first, last}, std::forward<Rest>(rest)...); \
  }

/// The form with three iterators, of an algorithm that takes a range and a place in it.
#define FERRY_TAKES_MIDDLE(algorithm)                                                                        \
  template <std::input_or_output_iterator First, class... Rest>                                              \
  auto algorithm(First first, First middle, First last, Rest&&... rest) {                                    \
    return ferry::algorithm(detail::iterator_pair<First>{first, last}, middle, std::forward<Rest>(rest)...); \
  }
