#pragma once

// Describes the work-items and groups of a launch.

#include <concepts>
#include <cstddef>
#include <initializer_list>
#include <source_location>
#include <type_traits>

#include <ferry/detail/indices.hpp>

namespace ferry {

/// Up to three integers of any type, in braces.
class grid_sizes {
 public:
  struct entry {
    template <std::integral Integer>
    constexpr entry(Integer given) noexcept : value(given) {}
    detail::any_integer value;
  };

  constexpr grid_sizes() noexcept = default;
  constexpr grid_sizes(std::initializer_list<entry> entries) noexcept : rank_(entries.size()) {
    for (std::size_t k = 0; k < rank_ && k < 3; ++k) values_[k] = entries.begin()[k].value;
  }

  constexpr std::size_t rank() const noexcept { return rank_; }
  constexpr detail::any_integer operator[](std::size_t dimension) const noexcept { return values_[dimension]; }

 private:
  std::size_t rank_ = 0;
  detail::any_integer values_[3] = {};
};

/// `grid{{items}, {group}, {offset}}`, in OpenCL's order: the first dimension runs fastest. Without a group, Ferry
/// picks one that divides the items.
struct grid {
  grid_sizes items;
  grid_sizes group = {};
  grid_sizes offset = {};
};

namespace detail {

/// A default argument cannot follow a pack, so the grid notes the caller's line.
struct located_grid {
  located_grid(const grid& given, const std::source_location& caller = std::source_location::current()) noexcept
      : wanted(given), where(caller) {}

  grid wanted;
  std::source_location where;
};

}  // namespace detail

/// Asks for `count` elements that the items of a group share. They start with no particular values.
template <class T>
class local_memory {
  static_assert(std::is_trivially_copy_constructible_v<T> && std::is_trivially_destructible_v<T>,
                "ferry::local_memory constructs nothing: use a plain struct");
  static_assert(alignof(T) <= 16, "ferry::local_memory aligns its elements to at most 16 bytes");

 public:
  constexpr explicit local_memory(std::size_t count) noexcept : count_(count) {}

  constexpr std::size_t size() const noexcept { return count_; }

 private:
  std::size_t count_;
};

}  // namespace ferry
