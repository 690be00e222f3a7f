#pragma once

// Binary searches of a sorted range.

#include <ferry/detail/each_and_fold.hpp>
#include <ferry/detail/searches.hpp>
#include <limits>
#include <utility>

namespace ferry {
namespace detail {
inline namespace FERRY_FLAVOR {

enum class question : std::uint8_t { lower_bound, upper_bound, presence };

constexpr const char* algorithm_for(question asked) {
  return asked == question::lower_bound   ? "lower_bound"
         : asked == question::upper_bound ? "upper_bound"
                                          : "binary_search";
}

/// A position among the sorted elements, or whether one of them equals the value.
template <question Asked, class Sorted, class Value, class Compare, class Like>
auto answer_for(const Sorted& sorted, std::int64_t count, const Value& value, const Compare& compare,
                const Like& like) {
  const auto rank = bisect(like, fixed<std::int64_t{0}>, count, [&](const auto& k) {
    if constexpr (Asked == question::upper_bound) {
      return !comes_before(compare, value, sorted[k]);
    } else {
      return comes_before(compare, sorted[k], value);
    }
  });
  if constexpr (Asked == question::presence) {
    auto is_there = variable(like, fixed<false>);
    when(rank < count, [&] { set(is_there, !comes_before(compare, value, sorted[rank])); });
    return is_there;
  } else {
    return rank;
  }
}

template <question Asked, class Sorted, class Values, class Out, class Compare>
auto ask_for_each(Sorted& sorted, Values& values, Out& out, const Compare& given) {
  const auto& compare = apart_from<Out>(given);
  job<parts_of<Sorted>, parts_of<Values>, parts_of<Out>, Compare> job(algorithm_for(Asked), sorted, values, out);
  const std::int64_t length = length_of(sorted);
  const std::int64_t count = length_of(values);
  if constexpr (Asked != question::presence) {
    if (std::cmp_greater(length, +std::numeric_limits<element_of<Out>>::max()))
      job.refuse("the output's type cannot hold every position; use a wider one");
  }
  const auto among = job.read(sorted, length);
  const auto from = job.read(values, count, true);
  const auto to = job.write(out, count);
  each(job, count, [&](auto i) { to.put(i, answer_for<Asked>(among, length, from[i], compare, i)); });
  job.finish();
  return start_of(out) + count;
}

template <question Asked, class Sorted, class T, class Compare>
std::int64_t ask_for_one(Sorted& sorted, const T& value, const Compare& compare) {
  job<parts_of<Sorted>, T, Compare> job(algorithm_for(Asked), sorted);
  const std::int64_t length = length_of(sorted);
  if (length == 0) return 0;
  const auto among = job.read(sorted, length);
  return fold(job, 1, std::int64_t{0}, std::plus<>(),
              [&](auto i) { return answer_for<Asked>(among, length, value, compare, i); });
}

}  // namespace FERRY_FLAVOR
}  // namespace detail

inline namespace FERRY_FLAVOR {

template <detail::any_range Sorted, class T, class Compare = std::less<>>
  requires(!detail::range_or_iterator<Compare> && !std::input_or_output_iterator<std::decay_t<T>>)
auto lower_bound(Sorted&& sorted, const T& value, const Compare& compare = {}) {
  return detail::start_of(sorted) + detail::ask_for_one<detail::question::lower_bound>(sorted, value, compare);
}

/// Writes the position for each of the values.
template <detail::any_range Sorted, detail::any_range Values, detail::range_or_iterator Out,
          class Compare = std::less<>>
  requires(!detail::range_or_iterator<Compare>)
auto lower_bound(Sorted&& sorted, Values&& values, Out&& out, const Compare& compare = {}) {
  return detail::ask_for_each<detail::question::lower_bound>(sorted, values, out, compare);
}

template <detail::any_range Sorted, class First, detail::end_for<First> Last, detail::range_or_iterator Out,
          class Compare = std::less<>>
auto lower_bound(Sorted&& sorted, First first, Last&& last, Out&& out, const Compare& compare = {}) {
  return ferry::lower_bound(sorted, detail::iterator_pair<First>{first, last}, out, compare);
}
FERRY_TAKES_ITERATORS(lower_bound)

template <detail::any_range Sorted, class T, class Compare = std::less<>>
  requires(!detail::range_or_iterator<Compare> && !std::input_or_output_iterator<std::decay_t<T>>)
auto upper_bound(Sorted&& sorted, const T& value, const Compare& compare = {}) {
  return detail::start_of(sorted) + detail::ask_for_one<detail::question::upper_bound>(sorted, value, compare);
}

/// Writes the position for each of the values.
template <detail::any_range Sorted, detail::any_range Values, detail::range_or_iterator Out,
          class Compare = std::less<>>
  requires(!detail::range_or_iterator<Compare>)
auto upper_bound(Sorted&& sorted, Values&& values, Out&& out, const Compare& compare = {}) {
  return detail::ask_for_each<detail::question::upper_bound>(sorted, values, out, compare);
}

template <detail::any_range Sorted, class First, detail::end_for<First> Last, detail::range_or_iterator Out,
          class Compare = std::less<>>
auto upper_bound(Sorted&& sorted, First first, Last&& last, Out&& out, const Compare& compare = {}) {
  return ferry::upper_bound(sorted, detail::iterator_pair<First>{first, last}, out, compare);
}
FERRY_TAKES_ITERATORS(upper_bound)

template <detail::any_range Sorted, class T, class Compare = std::less<>>
  requires(!detail::range_or_iterator<Compare> && !std::input_or_output_iterator<std::decay_t<T>>)
auto binary_search(Sorted&& sorted, const T& value, const Compare& compare = {}) {
  return detail::ask_for_one<detail::question::presence>(sorted, value, compare) != 0;
}

/// Writes for each of the values whether it is there.
template <detail::any_range Sorted, detail::any_range Values, detail::range_or_iterator Out,
          class Compare = std::less<>>
  requires(!detail::range_or_iterator<Compare>)
auto binary_search(Sorted&& sorted, Values&& values, Out&& out, const Compare& compare = {}) {
  return detail::ask_for_each<detail::question::presence>(sorted, values, out, compare);
}

template <detail::any_range Sorted, class First, detail::end_for<First> Last, detail::range_or_iterator Out,
          class Compare = std::less<>>
auto binary_search(Sorted&& sorted, First first, Last&& last, Out&& out, const Compare& compare = {}) {
  return ferry::binary_search(sorted, detail::iterator_pair<First>{first, last}, out, compare);
}
FERRY_TAKES_ITERATORS(binary_search)

template <detail::any_range Sorted, class T, class Compare = std::less<>>
  requires(!std::input_or_output_iterator<std::decay_t<T>>)
auto equal_range(Sorted&& sorted, const T& value, const Compare& compare = {}) {
  return std::pair(ferry::lower_bound(sorted, value, compare), ferry::upper_bound(sorted, value, compare));
}
FERRY_TAKES_ITERATORS(equal_range)

}  // namespace FERRY_FLAVOR
}  // namespace ferry
