#pragma once

// An algorithm's arguments, and the elements that its kernels see.

#include <ferry/counting.hpp>
#include <ferry/detail/job.hpp>
#include <ferry/detail/vector_iterator.hpp>
#include <ferry/functional.hpp>
#include <ranges>

namespace ferry::detail {

template <class T>
inline constexpr bool is_counting = false;
template <class T>
inline constexpr bool is_counting<counting_iterator<T>> = true;

template <class T>
inline constexpr bool is_vector_iterator = false;
template <class T>
inline constexpr bool is_vector_iterator<vector_iterator<T>> = true;

template <class T>
inline constexpr bool is_iota = false;
template <std::integral T>
inline constexpr bool is_iota<std::ranges::iota_view<T, T>> = true;

template <class T>
concept any_range = std::ranges::range<T>;

/// A range, or an iterator to the start of one.
template <class T>
concept range_or_iterator = any_range<T> || std::input_or_output_iterator<std::remove_cvref_t<T>>;

/// An array is a range in its own right, and not the end of one.
template <class Last, class First>
concept end_for = std::input_or_output_iterator<First> && !std::is_array_v<std::remove_reference_t<Last>> &&
                  std::same_as<std::remove_cvref_t<Last>, First>;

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
using element_of = std::iter_value_t<decltype(start_of(std::declval<Given&>()))>;

template <any_range Range>
std::int64_t length_of(Range& range) {
  return std::ranges::distance(range);
}

template <class Given>
inline constexpr bool is_stored =
    !is_iota<std::remove_cv_t<Given>> && !is_counting<decltype(start_of(std::declval<Given&>()))>;

/// For a range of which only the first elements are wanted.
template <class Given>
auto without_end(Given& given) {
  if constexpr (is_stored<Given>) {
    return start_of(given);
  } else {
    return counting_iterator(*start_of(given));
  }
}

template <class Given>
sequence sequence_of(Given& given) {
  using T = element_of<Given>;
  const auto start = start_of(given);
  sequence found{.is_range = any_range<Given&>, .element_size = sizeof(T), .alignment = alignof(T)};
  if constexpr (any_range<Given&>) found.size = length_of(given);
  if constexpr (is_vector_iterator<std::remove_const_t<decltype(start)>>) {
    found.storage = start.storage_;
    found.data = const_cast<T*>(start.data_);
    found.first = start.index_;
    found.is_range |= found.storage == nullptr;  // an empty vector
  } else if constexpr (is_stored<Given>) {
    static_assert(std::contiguous_iterator<std::remove_const_t<decltype(start)>>,
                  "ferry: an algorithm takes a ferry::vector, contiguous host memory or a counting range; copy this "
                  "into a std::vector");
    static_assert(std::is_trivially_copy_constructible_v<T> && std::is_trivially_destructible_v<T>,
                  "ferry: an algorithm moves elements as bytes; use a plain struct");
    found.data = static_cast<void*>(const_cast<T*>(std::to_address(start)));
  }
  return found;
}

/// A copy of a callable that is small enough to lie in an element of an output, where the call would overwrite it.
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

/// The elements of a range, as an algorithm's loops see them. T is const for an input.
template <class T>
class cells {
 public:
  explicit cells(const sequence& range)
      : data_(static_cast<T*>(range.data)),
        count_(range.first + range.size),
        storage_(range.storage),
        first_(range.first) {}

  T* start() const { return data_ + first_; }
  T& operator[](std::int64_t index) const { return data_[first_ + index]; }

  auto operator[](const std::same_as<traced<std::int64_t>> auto& index) const {
    using plain = std::remove_const_t<T>;
    return traced<plain>{record::load(memory(), dtype_of<plain>, from_data(index))};
  }

  template <class Index, class Value>
  void put(const Index& index, const Value& value) const {
    if constexpr (is_traced<Index>) {
      record::store(memory(), from_data(index), cast<T>(lift(value)).code);
    } else if constexpr (std::is_copy_assignable_v<T>) {
      (*this)[index] = static_cast<T>(value);
    } else {
      ::new (&(*this)[index]) T(value);
    }
  }

  template <class Index>
  void add_one(const Index& index) const {
    if constexpr (is_traced<Index>) {
      record::add_one(memory(), from_data(index));
    } else {
      __atomic_fetch_add(&(*this)[index], 1, __ATOMIC_RELAXED);
    }
  }

 private:
  memory_range memory() const {
    return {const_cast<std::remove_const_t<T>*>(data_), count_ * std::int64_t{sizeof(T)}, storage_};
  }
  term from_data(traced<std::int64_t> index) const { return first_ == 0 ? index.code : (index + first_).code; }

  // The plugin finds the first two by name, and the runtime looks for a vector's storage right after them.
  T* data_;
  std::int64_t count_;
  storage_header* storage_;
  std::int64_t first_;
};

template <class T>
struct counted_cells {
  auto operator[](const auto& index) const {
    return cast<T>(cast<std::uint64_t>(index) + static_cast<std::uint64_t>(first));
  }

  T first;
};

/// The one before, or itself at the start. A load without a branch can be in flight with the others.
auto previous(const auto& index) { return index - cast<std::int64_t>(index > fixed<0>); }

inline namespace FERRY_FLAVOR {

/// `Part` are the types of the elements, values and callables, which decide how the kernels are made.
template <class... Part>
class job : public job_base {
 public:
  static constexpr bool is_recorded = ((device_number<Part> || is_standard<Part>) && ...);
  static constexpr bool is_host_bound = (is_host_only<Part> || ...);
  static constexpr bool is_compiled = has_plugin && !is_recorded && !is_host_bound;

  template <class... Given>
  explicit job(const char* algorithm, Given&... given)
      : job_base(algorithm, {sequence_of(given)...},
                 is_recorded     ? body_code::recorded
                 : is_compiled   ? body_code::compiled
                 : is_host_bound ? body_code::host_only
                                 : body_code::needs_plugin,
                 (std::is_same_v<Part, double> || ...)) {}

  template <class Given>
  auto read(Given& given, std::int64_t count, bool may_be_output = false) {
    const sequence checked = checked_input(sequence_of(given), count, may_be_output);
    if constexpr (is_stored<Given>) {  // NOLINT(bugprone-branch-clone): it takes dependent types for equal
      return cells<const element_of<Given>>(checked);
    } else {
      return counted_cells<element_of<Given>>{*counting_iterator(*start_of(given))};
    }
  }

  template <class Given>
  sequence writable(Given& given, std::int64_t count, output written) {
    using reference = decltype(*start_of(given));
    static_assert(std::is_lvalue_reference_v<reference> && !std::is_const_v<std::remove_reference_t<reference>>,
                  "ferry: this algorithm writes to a range that is const or has no storage");
    return checked_output(sequence_of(given), count, written);
  }

  template <class Given>
  auto write(Given& given, std::int64_t count, output written = output::all) {
    return cells<element_of<Given>>(writable(given, count, written));
  }

  /// They hold nothing yet, and last as long as the job.
  template <class T>
  cells<T> scratch_cells(std::int64_t count) {
    return cells<T>(make_scratch({.element_size = sizeof(T), .alignment = alignof(T)}, count, false));
  }
};

}  // namespace FERRY_FLAVOR
}  // namespace ferry::detail

/// The form of an algorithm whose first range is two iterators.
#define FERRY_TAKES_ITERATORS(algorithm)                                                             \
  template <class First, detail::end_for<First> Last, class... Rest>                                 \
  auto algorithm(First first, Last&& last, Rest&&... rest) {                                         \
    return ferry::algorithm(detail::iterator_pair<First>{first, last}, std::forward<Rest>(rest)...); \
  }
