#pragma once

// Iterators that make their elements from other iterators' or from nothing. An algorithm fuses them into its own loops,
// so their elements are never stored.

#include <algorithm>
#include <cstddef>
#include <ferry/counting.hpp>
#include <ferry/detail/iterator_parts.hpp>
#include <ferry/functional.hpp>
#include <ranges>
#include <tuple>

namespace ferry {

/// Gives one value at each position.
template <class T>
class constant_iterator : public detail::jumping_iterator<constant_iterator<T>, T> {
 public:
  constant_iterator() = default;
  explicit constant_iterator(const T& value, std::ptrdiff_t position = 0) : value_(value), position_(position) {}

  T operator*() const { return value_.get(); }
  constant_iterator& operator+=(std::ptrdiff_t offset) {
    position_ += offset;
    return *this;
  }
  std::ptrdiff_t position() const { return position_; }

 private:
  detail::assignable<T> value_;
  std::ptrdiff_t position_ = 0;
};

/// Stands for an output that is not wanted.
class discard_iterator : public detail::jumping_iterator<discard_iterator, detail::discarded> {
 public:
  discard_iterator() = default;
  explicit discard_iterator(std::ptrdiff_t position) : position_(position) {}

  detail::discarded operator*() const { return {}; }
  discard_iterator& operator+=(std::ptrdiff_t offset) {
    position_ += offset;
    return *this;
  }
  std::ptrdiff_t position() const { return position_; }

 private:
  std::ptrdiff_t position_ = 0;
};

/// Gives `function(element)` for each element of `Base`.
template <std::random_access_iterator Base, class Function>
class transform_iterator
    : public detail::jumping_iterator<transform_iterator<Base, Function>,
                                      decltype(detail::call(std::declval<const Function&>(),
                                                            std::declval<const std::iter_value_t<Base>&>()))> {
 public:
  transform_iterator() = default;
  transform_iterator(Base base, const Function& function) : base_(std::move(base)), function_(function) {}

  auto operator*() const {
    const std::iter_value_t<Base>& element = *base_;
    return detail::call(function(), element);
  }
  transform_iterator& operator+=(std::ptrdiff_t offset) {
    base_ += offset;
    return *this;
  }
  const Base& position() const { return base_; }
  const Base& base() const { return base_; }
  const Function& function() const { return function_.get(); }

 private:
  Base base_{};
  detail::assignable<Function> function_;
};

template <class Base, class Function>
transform_iterator(Base, Function) -> transform_iterator<Base, Function>;

/// Element i is `values[indices[i]]`.
template <std::random_access_iterator Values, std::random_access_iterator Indices>
class permutation_iterator : public detail::jumping_iterator<permutation_iterator<Values, Indices>,
                                                             std::iter_value_t<Values>, std::iter_reference_t<Values>> {
  static_assert(std::is_integral_v<std::iter_value_t<Indices>>,
                "ferry: a permutation_iterator takes the values first, then the indices, which are integers");

 public:
  permutation_iterator() = default;
  permutation_iterator(Values values, Indices indices) : values_(std::move(values)), indices_(std::move(indices)) {}

  std::iter_reference_t<Values> operator*() const { return values_[static_cast<std::ptrdiff_t>(*indices_)]; }
  permutation_iterator& operator+=(std::ptrdiff_t offset) {
    indices_ += offset;
    return *this;
  }
  const Indices& position() const { return indices_; }
  const Values& values() const { return values_; }

 private:
  Values values_{};
  Indices indices_{};
};

/// Gives a `std::tuple` with one element of each iterator.
template <std::random_access_iterator... Base>
class zip_iterator : public detail::jumping_iterator<zip_iterator<Base...>, std::tuple<std::iter_value_t<Base>...>,
                                                     detail::zipped_references<std::iter_reference_t<Base>...>> {
 public:
  zip_iterator() = default;
  explicit zip_iterator(Base... bases) : bases_(std::move(bases)...) {}
  explicit zip_iterator(std::tuple<Base...> bases) : bases_(std::move(bases)) {}

  auto operator*() const {
    return std::apply([](const Base&... each) { return typename zip_iterator::reference(*each...); }, bases_);
  }
  zip_iterator& operator+=(std::ptrdiff_t offset) {
    std::apply([offset](Base&... each) { ((each += offset), ...); }, bases_);
    return *this;
  }
  const auto& position() const { return std::get<0>(bases_); }
  const std::tuple<Base...>& bases() const { return bases_; }

 private:
  std::tuple<Base...> bases_;
};

template <std::ranges::view... View>
class zip_view : public std::ranges::view_interface<zip_view<View...>> {
 public:
  explicit zip_view(View... views) : views_(std::move(views)...) {}

  auto begin() const {
    return std::apply(
        [](const View&... each) {
          return zip_iterator<std::ranges::iterator_t<const View>...>(std::ranges::begin(each)...);
        },
        views_);
  }
  auto end() const {
    const auto shortest = [](const View&... each) {
      return std::min({static_cast<std::ptrdiff_t>(std::ranges::distance(each))...});
    };
    return begin() + std::apply(shortest, views_);
  }

 private:
  std::tuple<View...> views_;
};

/// The ranges side by side, as far as the shortest goes.
template <std::ranges::sized_range... Range>
auto zip(Range&&... ranges) {
  return zip_view<std::views::all_t<Range>...>(std::views::all(std::forward<Range>(ranges))...);
}

// Thrust's and Boost.Compute's names for the constructors.

template <std::integral T>
counting_iterator<T> make_counting_iterator(T first) {
  return counting_iterator<T>(first);
}
template <class T>
constant_iterator<T> make_constant_iterator(const T& value, std::ptrdiff_t position = 0) {
  return constant_iterator<T>(value, position);
}
inline discard_iterator make_discard_iterator(std::ptrdiff_t position = 0) { return discard_iterator(position); }
template <class Base, class Function>
transform_iterator<Base, Function> make_transform_iterator(Base base, Function function) {
  return {std::move(base), function};
}
template <class Values, class Indices>
permutation_iterator<Values, Indices> make_permutation_iterator(Values values, Indices indices) {
  return {std::move(values), std::move(indices)};
}
template <std::random_access_iterator... Base>
zip_iterator<Base...> make_zip_iterator(Base... bases) {
  return zip_iterator<Base...>(std::move(bases)...);
}
template <class... Base>
zip_iterator<Base...> make_zip_iterator(std::tuple<Base...> bases) {
  return zip_iterator<Base...>(std::move(bases));
}
using std::make_reverse_iterator;  // NOLINT(misc-unused-using-decls)

}  // namespace ferry
