#pragma once

// Algorithms that look for the first place with some property, and stop soon after it.

#include <ferry/detail/each_and_fold.hpp>
#include <ferry/detail/searches.hpp>
#include <utility>

namespace ferry {
namespace detail {
inline namespace FERRY_FLAVOR {

/// Calls `search(first, length)` on one stretch after another, until it returns true. Each is three times as long as
/// all before it, so that an early answer leaves most of the range unread, and a late one costs only a few more
/// launches.
template <class Search>
bool is_in_some_stretch(const job_base& job, std::int64_t count, const Search& search) {
  // A device takes about as long for these as it takes to start a loop.
  const std::int64_t fewest = job.may_use_gpu() ? 1 << 22 : 1 << 15;
  for (std::int64_t first = 0, end = 0; first < count; first = end) {
    end = std::max(fewest, 4 * first);
    if (end > count / 2) end = count;
    if (search(first, end - first)) return true;
  }
  return false;
}

/// The first index for which `test` holds, or `count`.
inline constexpr auto first_where = [](const auto& job, std::int64_t count, const auto& test) {
  std::int64_t found = count;
  is_in_some_stretch(job, count, [&](std::int64_t first, std::int64_t length) {
    found = fold(job, length, count, minimum<>(), [&](auto k) { return choose(test(first + k), first + k, count); });
    return found < count;
  });
  return found;
};

/// Whether `test` holds for any index. It counts them, which a CPU does several times as fast as it finds the least.
inline constexpr auto holds_anywhere = [](const auto& job, std::int64_t count, const auto& test) {
  return is_in_some_stretch(job, count, [&](std::int64_t first, std::int64_t length) {
    return count_where(job, length, [&](auto k) { return test(first + k); }) > 0;
  });
};

/// Runs `search`, which is first_where or holds_anywhere, with the test `predicate(in[i]...)`.
template <class Search, class Predicate, class... In>
auto search_elements(const char* algorithm, const Search& search, std::int64_t count, const Predicate& predicate,
                     In&... in) {
  job<parts_of<In>..., Predicate> job(algorithm, in...);
  const auto run = [&](const auto&... from) {
    return search(job, count, [&](auto i) { return holds(predicate, from[i]...); });
  };
  return run(job.read(in, count)...);
}

/// Runs `search` with the test `predicate(in[i], in[i + 1])`, for each element but the last.
template <class Search, class In, class Predicate>
auto search_neighbours(const char* algorithm, const Search& search, In& in, const Predicate& predicate) {
  job<parts_of<In>, Predicate> job(algorithm, in);
  const std::int64_t count = length_of(in);
  const auto from = job.read(in, count);
  return search(job, count - 1, [&](auto i) { return holds(predicate, from[i], from[i + fixed<1>]); });
}

template <class Compare>
auto falls_under(const Compare& compare) {
  return made_of<Compare>(
      [&compare](const auto& early, const auto& late) { return comes_before(compare, late, early); });
}

/// Two ranges are compared as far as the shorter goes, and a lone iterator as far as the first.
template <class In, class Other>
std::int64_t common_length(const char* algorithm, In& in, Other& other) {
  if constexpr (any_range<Other&>) {
    return std::min(checked_length(algorithm, in), checked_length(algorithm, other));
  } else {
    return checked_length(algorithm, in);
  }
}

/// Returns where `wanted` first occurs in `in`, or with `FindsLast` where it last does. If it never does, the result is
/// the length of `in`.
template <bool FindsLast, class In, class Wanted, class Predicate>
std::int64_t place_of_run(In& in, Wanted& wanted, const Predicate& predicate) {
  job<parts_of<In>, parts_of<Wanted>, Predicate> job(FindsLast ? "find_end" : "search", in, wanted);
  const std::int64_t count = length_of(in);
  const std::int64_t length = length_of(wanted);
  if (length == 0) return FindsLast ? count : 0;
  const auto from = job.read(in, count);
  const auto run = job.read(wanted, length);
  const std::int64_t last_start = count - length;
  const auto start_for = [&](auto tried) {
    if constexpr (FindsLast) {
      return last_start - tried;
    } else {
      return tried;
    }
  };
  const std::int64_t tried = first_where(job, last_start + 1, [&](auto i) {
    const auto start = start_for(i);
    return count_while(i, length, [&](const auto& k) { return holds(predicate, from[start + k], run[k]); }) == length;
  });
  return tried > last_start ? count : start_for(tried);
}

}  // namespace FERRY_FLAVOR
}  // namespace detail

inline namespace FERRY_FLAVOR {

template <detail::any_range In, class Predicate>
auto find_if(In&& in, const Predicate& predicate) {
  return detail::start_of(in) +
         detail::search_elements("find_if", detail::first_where, detail::length_of(in), predicate, in);
}
FERRY_TAKES_ITERATORS(find_if)

template <detail::any_range In, class Predicate>
auto find_if_not(In&& in, const Predicate& predicate) {
  return detail::start_of(in) + detail::search_elements("find_if_not", detail::first_where, detail::length_of(in),
                                                        detail::negation_of(predicate), in);
}
FERRY_TAKES_ITERATORS(find_if_not)

template <detail::any_range In, class T = detail::element_of<In>>
auto find(In&& in, const T& value) {
  return detail::start_of(in) +
         detail::search_elements("find", detail::first_where, detail::length_of(in), detail::equality_with(value), in);
}
FERRY_TAKES_ITERATORS(find)

template <detail::any_range In, class Predicate = std::identity>
  requires(!detail::range_or_iterator<Predicate>)
bool all_of(In&& in, const Predicate& predicate = {}) {
  return !detail::search_elements("all_of", detail::holds_anywhere, detail::length_of(in),
                                  detail::negation_of(predicate), in);
}
FERRY_TAKES_ITERATORS(all_of)

template <detail::any_range In, class Predicate = std::identity>
  requires(!detail::range_or_iterator<Predicate>)
bool any_of(In&& in, const Predicate& predicate = {}) {
  return detail::search_elements("any_of", detail::holds_anywhere, detail::length_of(in), predicate, in);
}
FERRY_TAKES_ITERATORS(any_of)

template <detail::any_range In, class Predicate = std::identity>
  requires(!detail::range_or_iterator<Predicate>)
bool none_of(In&& in, const Predicate& predicate = {}) {
  return !ferry::any_of(in, predicate);
}
FERRY_TAKES_ITERATORS(none_of)

template <detail::any_range In, detail::range_or_iterator Other, class Predicate = std::equal_to<>>
  requires(!detail::range_or_iterator<Predicate>)
auto mismatch(In&& in, Other&& other, const Predicate& predicate = {}) {
  const auto left = detail::start_of(in);
  const auto right = detail::start_of(other);
  const std::int64_t same =
      detail::search_elements("mismatch", detail::first_where, detail::common_length("mismatch", in, other),
                              detail::negation_of(predicate), left, right);
  return std::pair(left + same, right + same);
}
FERRY_TAKES_SECOND_ITERATORS(mismatch)
FERRY_TAKES_ITERATORS(mismatch)

template <detail::any_range In, detail::range_or_iterator Other, class Predicate = std::equal_to<>>
  requires(!detail::range_or_iterator<Predicate>)
bool equal(In&& in, Other&& other, const Predicate& predicate = {}) {
  const std::int64_t count = detail::checked_length("equal", in);
  if constexpr (detail::any_range<Other>) {
    if (detail::checked_length("equal", other) != count) return false;
  }
  return !detail::search_elements("equal", detail::holds_anywhere, count, detail::negation_of(predicate), in, other);
}

template <detail::any_range In, class First, detail::end_for<First> Last, class Predicate = std::equal_to<>>
bool equal(In&& in, First first, Last&& last, const Predicate& predicate = {}) {
  return ferry::equal(in, detail::iterator_pair<First>{first, last}, predicate);
}
FERRY_TAKES_ITERATORS(equal)

template <detail::any_range In, detail::any_range Other, class Compare = std::less<>>
  requires(!detail::range_or_iterator<Compare>)
bool lexicographical_compare(In&& in, Other&& other, const Compare& compare = {}) {
  constexpr const char* algorithm = "lexicographical_compare";
  const auto differ = [&](const auto& a, const auto& b) {
    return detail::holds(compare, a, b) || detail::holds(compare, b, a);
  };
  const std::int64_t count = detail::common_length(algorithm, in, other);
  auto left = detail::start_of(in);
  auto right = detail::start_of(other);
  const std::int64_t same =
      detail::search_elements(algorithm, detail::first_where, count, detail::made_of<Compare>(differ), left, right);
  if (same == count) return count < detail::length_of(other);
  left += same;
  right += same;
  return detail::search_elements(algorithm, detail::holds_anywhere, 1, compare, left, right);
}
FERRY_TAKES_SECOND_ITERATORS(lexicographical_compare)
FERRY_TAKES_ITERATORS(lexicographical_compare)

template <detail::any_range In, class Predicate = std::equal_to<>>
  requires(!detail::range_or_iterator<Predicate>)
auto adjacent_find(In&& in, const Predicate& predicate = {}) {
  const std::int64_t second = detail::search_neighbours("adjacent_find", detail::first_where, in, predicate) + 1;
  return detail::start_of(in) + (second == detail::length_of(in) ? second : second - 1);
}
FERRY_TAKES_ITERATORS(adjacent_find)

template <detail::any_range In, class Compare = std::less<>>
  requires(!detail::range_or_iterator<Compare>)
auto is_sorted_until(In&& in, const Compare& compare = {}) {
  return detail::start_of(in) +
         (detail::search_neighbours("is_sorted_until", detail::first_where, in, detail::falls_under(compare)) + 1);
}
FERRY_TAKES_ITERATORS(is_sorted_until)

template <detail::any_range In, class Compare = std::less<>>
  requires(!detail::range_or_iterator<Compare>)
bool is_sorted(In&& in, const Compare& compare = {}) {
  return !detail::search_neighbours("is_sorted", detail::holds_anywhere, in, detail::falls_under(compare));
}
FERRY_TAKES_ITERATORS(is_sorted)

template <detail::any_range In, class Predicate>
bool is_partitioned(In&& in, const Predicate& predicate) {
  const auto rises = [&](const auto& early, const auto& late) {
    return !detail::holds(predicate, early) && detail::holds(predicate, late);
  };
  return !detail::search_neighbours("is_partitioned", detail::holds_anywhere, in, detail::made_of<Predicate>(rises));
}
FERRY_TAKES_ITERATORS(is_partitioned)

template <detail::any_range In, class Predicate>
auto partition_point(In&& in, const Predicate& predicate) {
  return ferry::find_if_not(in, predicate);
}
FERRY_TAKES_ITERATORS(partition_point)

template <detail::any_range In, detail::any_range Choices, class Predicate = std::equal_to<>>
  requires(!detail::range_or_iterator<Predicate>)
auto find_first_of(In&& in, Choices&& choices, const Predicate& predicate = {}) {
  detail::job<detail::parts_of<In>, detail::parts_of<Choices>, Predicate> job("find_first_of", in, choices);
  const std::int64_t count = detail::length_of(in);
  const std::int64_t length = detail::length_of(choices);
  const auto from = job.read(in, count);
  const auto among = job.read(choices, length);
  return detail::start_of(in) + detail::first_where(job, count, [&](auto i) {
           return detail::count_while(
                      i, length, [&](const auto& k) { return !detail::holds(predicate, from[i], among[k]); }) < length;
         });
}
FERRY_TAKES_SECOND_ITERATORS(find_first_of)
FERRY_TAKES_ITERATORS(find_first_of)

template <detail::any_range In, detail::any_range Wanted, class Predicate = std::equal_to<>>
  requires(!detail::range_or_iterator<Predicate>)
auto search(In&& in, Wanted&& wanted, const Predicate& predicate = {}) {
  return detail::start_of(in) + detail::place_of_run<false>(in, wanted, predicate);
}
FERRY_TAKES_SECOND_ITERATORS(search)
FERRY_TAKES_ITERATORS(search)

template <detail::any_range In, detail::any_range Wanted, class Predicate = std::equal_to<>>
  requires(!detail::range_or_iterator<Predicate>)
auto find_end(In&& in, Wanted&& wanted, const Predicate& predicate = {}) {
  return detail::start_of(in) + detail::place_of_run<true>(in, wanted, predicate);
}
FERRY_TAKES_SECOND_ITERATORS(find_end)
FERRY_TAKES_ITERATORS(find_end)

template <detail::any_range In, class T = detail::element_of<In>, class Predicate = std::equal_to<>>
auto search_n(In&& in, std::int64_t length, const T& value, const Predicate& predicate = {}) {
  detail::job<detail::parts_of<In>, T, Predicate> job("search_n", in);
  if (length <= 0) return detail::start_of(in);
  const std::int64_t count = detail::length_of(in);
  const std::int64_t last_start = count - length;
  const auto from = job.read(in, count);
  const auto matches = [&](const auto& i) { return detail::holds(predicate, from[i], value); };
  const std::int64_t start = detail::first_where(job, last_start + 1, [&](auto i) {
    // Only the start of a run walks along it, which keeps the work linear.
    const auto limit = detail::choose(i > detail::fixed<0> && matches(detail::previous(i)), std::int64_t{0}, length);
    return detail::count_while(i, limit, [&](const auto& k) { return matches(i + k); }) == length;
  });
  return detail::start_of(in) + (start > last_start ? count : start);
}
FERRY_TAKES_ITERATORS(search_n)

}  // namespace FERRY_FLAVOR
}  // namespace ferry
