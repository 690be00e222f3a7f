#pragma once

// ferry::array, a vector of a fixed size. The lazy N-dimensional array is in <ferry/nd.hpp>.

#include <array>
#include <ferry/detail/expression_types.hpp>
#include <ferry/error.hpp>
#include <ferry/vector.hpp>
#include <string>

namespace ferry {

/// A vector that always has N elements. So moving one copies it.
template <class T, std::size_t N>
class array : public vector<T> {
  static_assert(N > 0, "ferry::array has at least one element; use a ferry::vector for none");
  using base = vector<T>;

 public:
  array() : base(N) {}
  explicit array(const ferry::device& home) : base(N, home) {}
  array(const std::array<T, N>& values, const ferry::device& home = {}) : base(std::span<const T>(values), home) {}
  /// Those that are left out are `T()`.
  array(std::initializer_list<T> values, const ferry::device& home = {})
      : base(checked({values.begin(), values.size()}), home) {
    if constexpr (std::is_default_constructible_v<T>) base::resize(N);
  }
  array(const array& other) = default;
  array& operator=(const array& other) = default;
  ~array() = default;

  template <class Element>
  array& operator=(expression<Element> value) {
    base::operator=(std::move(value));
    return *this;
  }

  static constexpr std::size_t size() noexcept { return N; }
  static constexpr std::size_t max_size() noexcept { return N; }

  void fill(const T& value) {
    const base filled(N, value, this->device());
    base::operator=(filled);
  }
  void swap(array& other) noexcept { base::swap(other); }
  friend void swap(array& a, array& b) noexcept { a.swap(b); }

 private:
  using base::assign, base::clear, base::emplace, base::emplace_back, base::erase, base::insert, base::pop_back,
      base::push_back, base::reserve, base::resize;

  static std::span<const T> checked(std::span<const T> values) {
    if (values.size() == N || (values.size() < N && std::is_default_constructible_v<T>)) return values;
    throw argument_error("ferry::array: it has " + std::to_string(N) + " elements, and was given " +
                         std::to_string(values.size()) + "; give one value for each");
  }
};

namespace detail {

template <class T, std::size_t N>
inline constexpr bool is_vector<array<T, N>> = true;
template <number T, std::size_t N>
inline constexpr bool are_elements<array<T, N>> = true;

}  // namespace detail
}  // namespace ferry
