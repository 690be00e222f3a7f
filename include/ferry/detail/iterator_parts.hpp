#pragma once

// What Ferry's iterators need in order to be the standard library's kind.

#include <compare>
#include <cstddef>
#include <iterator>
#include <optional>
#include <tuple>
#include <utility>

namespace ferry::detail {

/// Makes a random-access iterator of a class with `*`, `+=` and a `position()` that can be subtracted.
template <class Derived, class Value, class Reference = Value>
class jumping_iterator {
 public:
  using iterator_category = std::random_access_iterator_tag;
  using value_type = Value;
  using difference_type = std::ptrdiff_t;
  using pointer = void;
  using reference = Reference;

  reference operator[](difference_type offset) const { return *(static_cast<const Derived&>(*this) + offset); }

  Derived& operator-=(difference_type offset) { return static_cast<Derived&>(*this) += -offset; }
  Derived& operator++() { return *this -= -1; }
  Derived& operator--() { return *this -= 1; }
  Derived operator++(int) { return ++*this - 1; }
  Derived operator--(int) { return --*this + 1; }

  friend Derived operator+(Derived at, difference_type offset) { return at += offset; }
  friend Derived operator+(difference_type offset, Derived at) { return at += offset; }
  friend Derived operator-(Derived at, difference_type offset) { return at += -offset; }
  friend difference_type operator-(const Derived& a, const Derived& b) {
    return static_cast<difference_type>(a.position() - b.position());
  }
  friend bool operator==(const Derived& a, const Derived& b) { return a - b == 0; }
  friend std::strong_ordering operator<=>(const Derived& a, const Derived& b) { return a - b <=> 0; }
};

/// An iterator must have a default constructor and `=`, which a lambda with captures lacks.
template <class T>
class assignable {
 public:
  assignable() = default;
  explicit assignable(const T& value) : held_(value) {}
  assignable(const assignable& other) = default;
  assignable& operator=(const assignable& other) {
    if (this == &other) return *this;
    held_.reset();
    if (other.held_) held_.emplace(*other.held_);
    return *this;
  }
  ~assignable() = default;

  const T& get() const { return *held_; }  // NOLINT(bugprone-unchecked-optional-access): a default iterator is unused

 private:
  std::optional<T> held_;
};

/// Takes any value, and keeps none.
struct discarded {
  discarded() = default;
  template <class T>
  discarded(const T& /*value*/) {}
};

/// Before C++23, a plain tuple of references has no common reference with a tuple of values, and cannot be swapped.
template <class... Reference>
struct zipped_references : std::tuple<Reference...> {
  using base = std::tuple<Reference...>;
  using base::base;
  using base::operator=;

  friend void swap(zipped_references a, zipped_references b) { a.base::swap(b); }
};

}  // namespace ferry::detail

// NOLINTBEGIN(bugprone-std-namespace-modification): the standard lets a program specialise these
template <class... Reference>
struct std::tuple_size<ferry::detail::zipped_references<Reference...>>
    : std::integral_constant<std::size_t, sizeof...(Reference)> {};

template <std::size_t Index, class... Reference>
struct std::tuple_element<Index, ferry::detail::zipped_references<Reference...>>
    : std::tuple_element<Index, std::tuple<Reference...>> {};

template <class... Reference, class... T, template <class> class Left, template <class> class Right>
struct std::basic_common_reference<ferry::detail::zipped_references<Reference...>, std::tuple<T...>, Left, Right> {
  using type = std::tuple<T...>;
};

template <class... T, class... Reference, template <class> class Left, template <class> class Right>
struct std::basic_common_reference<std::tuple<T...>, ferry::detail::zipped_references<Reference...>, Left, Right> {
  using type = std::tuple<T...>;
};
// NOLINTEND(bugprone-std-namespace-modification)
