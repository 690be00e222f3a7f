#pragma once

// Consecutive integers as an iterator and as a range, for algorithms that need indices.

#include <compare>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <iterator>

namespace ferry {

/// Gives consecutive integers, which take no storage.
template <std::integral T>
class counting_iterator {
 public:
  using iterator_category = std::random_access_iterator_tag;
  using value_type = T;
  using difference_type = std::ptrdiff_t;
  using pointer = void;
  using reference = T;

  counting_iterator() = default;
  constexpr explicit counting_iterator(T first) noexcept : position_(static_cast<std::uint64_t>(first)) {}

  constexpr T operator*() const noexcept { return static_cast<T>(position_); }
  constexpr T operator[](difference_type offset) const noexcept { return *(*this + offset); }

  constexpr counting_iterator& operator+=(difference_type offset) noexcept {
    position_ += offset;
    return *this;
  }
  constexpr counting_iterator& operator-=(difference_type offset) noexcept { return *this += -offset; }
  constexpr counting_iterator& operator++() noexcept { return *this += 1; }
  constexpr counting_iterator& operator--() noexcept { return *this -= 1; }
  constexpr counting_iterator operator++(int) noexcept { return ++*this - 1; }
  constexpr counting_iterator operator--(int) noexcept { return --*this + 1; }

  friend constexpr counting_iterator operator+(counting_iterator at, difference_type offset) noexcept {
    return at += offset;
  }
  friend constexpr counting_iterator operator+(difference_type offset, counting_iterator at) noexcept {
    return at += offset;
  }
  friend constexpr counting_iterator operator-(counting_iterator at, difference_type offset) noexcept {
    return at -= offset;
  }
  friend constexpr difference_type operator-(counting_iterator a, counting_iterator b) noexcept {
    return static_cast<difference_type>(a.position_ - b.position_);
  }
  friend constexpr bool operator==(counting_iterator a, counting_iterator b) noexcept = default;
  friend constexpr auto operator<=>(counting_iterator a, counting_iterator b) noexcept { return a - b <=> 0; }

 private:
  std::uint64_t position_ = 0;
};

/// The integers in [first, last).
template <std::integral T>
class counting_range {
 public:
  constexpr counting_range(T first, T last) noexcept : first_(first), last_(last < first ? first : last) {}

  constexpr counting_iterator<T> begin() const noexcept { return first_; }
  constexpr counting_iterator<T> end() const noexcept { return last_; }

 private:
  counting_iterator<T> first_;
  counting_iterator<T> last_;
};

template <class First, class Last>
counting_range(First, Last) -> counting_range<std::common_type_t<First, Last>>;

}  // namespace ferry
