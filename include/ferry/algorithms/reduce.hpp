#pragma once

// Algorithms that fold a whole range into one answer.

#include <ferry/detail/each_and_fold.hpp>
#include <utility>

namespace ferry {
namespace detail {
inline namespace FERRY_FLAVOR {

/// Keeps the earlier of two values with their indices, unless the later `wins`. As in a serial loop, only a NaN that
/// comes first of all stays, unless the comparator prefers NaNs.
template <class Wins, class Candidate>
Candidate better_of(const Wins& wins, const Candidate& early, const Candidate& late) {
  if constexpr (std::is_floating_point_v<untraced<decltype(early.first)>>) {
    const auto is_lost =
        is_nan(early.first) && early.second != fixed<0> && !is_nan(late.first) && !wins(late.first, early.first);
    return choose(early.second < fixed<0> || is_lost || wins(early.first, late.first), late, early);
  } else {
    return choose(early.second < fixed<0> || wins(early.first, late.first), late, early);
  }
}

template <class T>
both<T, std::int64_t> no_candidate() {
  return {blank<T>(), -1};
}

template <class Compare, class Range, class Wins>
auto best_element(const char* algorithm, Range& range, const Wins& wins) {
  job<parts_of<Range>, Compare> job(algorithm, range);
  const std::int64_t count = length_of(range);
  const auto from = job.read(range, count);
  const auto best = fold(
      job, count, no_candidate<element_of<Range>>(),
      [&](const auto& early, const auto& late) { return better_of(wins, early, late); },
      [&](auto i) { return both{from[i], i}; });
  return start_of(range) + (count == 0 ? 0 : best.second);
}

}  // namespace FERRY_FLAVOR
}  // namespace detail

inline namespace FERRY_FLAVOR {

template <detail::any_range In, class T, class Op, class Function>
  requires(!detail::range_or_iterator<T>)
T transform_reduce(In&& in, const T& init, const Op& op, const Function& function) {
  using term = decltype(detail::call(function, std::declval<const detail::element_of<In>&>()));
  detail::check_init<T, term>();
  detail::job<detail::parts_of<In>, T, Op, Function> job("reduce", in);
  const std::int64_t count = detail::length_of(in);
  const auto from = job.read(in, count);
  return detail::fold_elements<term>(job, count, init, op, [&](auto i) { return detail::call(function, from[i]); });
}

template <detail::any_range In, detail::range_or_iterator Other, class T, class Op = std::plus<>,
          class Function = std::multiplies<>>
T transform_reduce(In&& in, Other&& other, const T& init, const Op& op = {}, const Function& function = {}) {
  using product = decltype(detail::call(function, std::declval<const detail::element_of<In>&>(),
                                        std::declval<const detail::element_of<Other>&>()));
  detail::check_init<T, product>();
  detail::job<detail::parts_of<In>, detail::parts_of<Other>, T, Op, Function> job("transform_reduce", in, other);
  const std::int64_t count = detail::length_of(in);
  const auto left = job.read(in, count);
  const auto right = job.read(other, count);
  return detail::fold_elements<product>(job, count, init, op,
                                        [&](auto i) { return detail::call(function, left[i], right[i]); });
}
FERRY_TAKES_ITERATORS(transform_reduce)

template <detail::any_range In, detail::range_or_iterator Other, class T, class Op = std::plus<>,
          class Function = std::multiplies<>>
T inner_product(In&& in, Other&& other, const T& init, const Op& op = {}, const Function& function = {}) {
  return ferry::transform_reduce(in, other, init, op, function);
}
FERRY_TAKES_ITERATORS(inner_product)

/// `op` must be associative, and need not commute.
template <detail::any_range In, class T = detail::element_of<In>, class Op = std::plus<>>
  requires(!detail::range_or_iterator<T>)
T reduce(In&& in, const T& init = T(), const Op& op = {}) {
  return ferry::transform_reduce(in, init, op, std::identity());
}
FERRY_TAKES_ITERATORS(reduce)

template <detail::any_range In, class Predicate>
std::ptrdiff_t count_if(In&& in, const Predicate& predicate) {
  detail::job<detail::parts_of<In>, Predicate> job("count_if", in);
  const std::int64_t count = detail::length_of(in);
  const auto from = job.read(in, count);
  return detail::count_where(job, count, [&](auto i) { return detail::holds(predicate, from[i]); });
}
FERRY_TAKES_ITERATORS(count_if)

template <detail::any_range In, class T = detail::element_of<In>>
std::ptrdiff_t count(In&& in, const T& value) {
  detail::job<detail::parts_of<In>, T> job("count", in);
  const std::int64_t length = detail::length_of(in);
  const auto from = job.read(in, length);
  return detail::count_where(job, length, [&](auto i) { return detail::holds(std::equal_to<>(), from[i], value); });
}
FERRY_TAKES_ITERATORS(count)

template <detail::any_range In, class Compare = std::less<>>
auto min_element(In&& in, const Compare& compare = {}) {
  return detail::best_element<Compare>(
      "min_element", in, [&](const auto& early, const auto& late) { return detail::holds(compare, late, early); });
}
FERRY_TAKES_ITERATORS(min_element)

template <detail::any_range In, class Compare = std::less<>>
auto max_element(In&& in, const Compare& compare = {}) {
  return detail::best_element<Compare>(
      "max_element", in, [&](const auto& early, const auto& late) { return detail::holds(compare, early, late); });
}
FERRY_TAKES_ITERATORS(max_element)

/// The first least and the last greatest.
template <detail::any_range In, class Compare = std::less<>>
auto minmax_element(In&& in, const Compare& compare = {}) {
  detail::job<detail::parts_of<In>, Compare> job("minmax_element", in);
  const std::int64_t count = detail::length_of(in);
  const auto from = job.read(in, count);
  const auto is_less = [&](const auto& early, const auto& late) { return detail::holds(compare, late, early); };
  const auto is_no_less = [&](const auto& early, const auto& late) {
    if constexpr (std::is_floating_point_v<detail::element_of<In>>) {
      return !is_less(early, late) &&
             (!detail::is_nan(late) || detail::is_nan(early) || detail::holds(compare, early, late));
    } else {
      return !is_less(early, late);
    }
  };
  const auto none = detail::no_candidate<detail::element_of<In>>();
  const auto [least, most] = detail::fold(
      job, count, detail::both{none, none},
      [&](const auto& early, const auto& late) {
        return detail::both{detail::better_of(is_less, early.first, late.first),
                            detail::better_of(is_no_less, early.second, late.second)};
      },
      [&](auto i) {
        const detail::both own{from[i], i};
        return detail::both{own, own};
      });
  return std::pair(detail::start_of(in) + (count == 0 ? 0 : least.second),
                   detail::start_of(in) + (count == 0 ? 0 : most.second));
}
FERRY_TAKES_ITERATORS(minmax_element)

}  // namespace FERRY_FLAVOR
}  // namespace ferry
