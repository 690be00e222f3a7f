#pragma once

// Every sort is stable. Numbers under std::less or std::greater go by radix, with NaNs last.

#include <ferry/detail/merge_sort.hpp>

namespace ferry {
namespace detail {
inline namespace FERRY_FLAVOR {

template <class Key, class Value, class Job, class Compare>
void sort_checked(Job& job, const sequence& keys, const sequence& values, std::int64_t count, const Compare& compare) {
  if (count < 2) return;
  if constexpr (device_number<Key> && works_as<Compare, Key, std::less<>, std::greater<>>) {
    radix_sort(job.target(), keys, dtype_of<Key>, works_as<Compare, Key, std::greater<>>, values, count);
  } else {
    merge_sort<Key, Value>(job, keys, values, count, apart_from<Key*, Value*>(compare));
  }
  job.finish();
}

/// Gives `use` a copy of the elements, in scratch memory beside them.
template <class Range, class Use>
auto with_copy(const char* algorithm, Range& range, const Use& use) {
  job<> job(algorithm, range);
  const auto copy = range_of<element_of<Range>>(job.template scratch_for<element_of<Range>>(length_of(range)));
  copy_into(algorithm, range, copy);
  return use(copy);
}

/// A sort moves bytes. So `count` elements that are not stored are changed in a copy, which is then written back.
template <class Given, class Change>
void with_stored(const char* algorithm, Given& given, std::int64_t count, const Change& change) {
  if constexpr (is_stored<Given>) {
    change(given);
  } else {
    const auto range = first_n(algorithm, given, count);
    with_copy(algorithm, range, [&](const auto& copy) {
      change(copy);
      copy_into(algorithm, copy, range);
    });
  }
}

}  // namespace FERRY_FLAVOR
}  // namespace detail

inline namespace FERRY_FLAVOR {

template <detail::any_range Keys, class Compare = std::less<>>
  requires(!detail::range_or_iterator<Compare>)
void stable_sort(Keys&& keys, const Compare& compare = {}) {
  const std::int64_t count = detail::checked_length("sort", keys);
  detail::with_stored("sort", keys, count, [&](auto& stored) {
    detail::job<detail::element_of<Keys>, Compare> job("sort", stored);
    detail::sort_checked<detail::element_of<Keys>, detail::nothing>(job, job.updated_memory(stored, count), {}, count,
                                                                    compare);
  });
}
FERRY_TAKES_ITERATORS(stable_sort)

template <detail::any_range Keys, class Compare = std::less<>>
  requires(!detail::range_or_iterator<Compare>)
void sort(Keys&& keys, const Compare& compare = {}) {
  ferry::stable_sort(keys, compare);
}
FERRY_TAKES_ITERATORS(sort)

template <detail::any_range Keys, detail::range_or_iterator Values, class Compare = std::less<>>
  requires(!detail::range_or_iterator<Compare>)
void stable_sort_by_key(Keys&& keys, Values&& values, const Compare& compare = {}) {
  constexpr const char* algorithm = "sort_by_key";
  const std::int64_t count = detail::checked_length(algorithm, keys);
  if constexpr (detail::any_range<Values>)
    detail::require_same_length(algorithm, count, detail::checked_length(algorithm, values));
  detail::with_stored(algorithm, keys, count, [&](auto& stored_keys) {
    detail::with_stored(algorithm, values, count, [&](auto& stored_values) {
      detail::job<detail::element_of<Keys>, Compare> job(algorithm, stored_keys, stored_values);
      const detail::sequence checked = job.updated_memory(stored_keys, count);
      detail::sort_checked<detail::element_of<Keys>, detail::element_of<Values>>(
          job, checked, job.updated_memory(stored_values, count), count, compare);
    });
  });
}
FERRY_TAKES_ITERATORS(stable_sort_by_key)

template <detail::any_range Keys, detail::range_or_iterator Values, class Compare = std::less<>>
  requires(!detail::range_or_iterator<Compare>)
void sort_by_key(Keys&& keys, Values&& values, const Compare& compare = {}) {
  ferry::stable_sort_by_key(keys, values, compare);
}
FERRY_TAKES_ITERATORS(sort_by_key)

/// It sorts the whole range, as partial_sort() does.
template <detail::any_range Range, class Compare = std::less<>>
  requires(!detail::range_or_iterator<Compare>)
void nth_element(Range&& range, const detail::iterator_of<Range>& nth, const Compare& compare = {}) {
  if (detail::offset_in("nth_element", range, nth) < detail::length_of(range)) ferry::stable_sort(range, compare);
}
FERRY_TAKES_MIDDLE(nth_element)

template <detail::any_range Range, class Compare = std::less<>>
  requires(!detail::range_or_iterator<Compare>)
void partial_sort(Range&& range, const detail::iterator_of<Range>& middle, const Compare& compare = {}) {
  if (detail::offset_in("partial_sort", range, middle) > 0) ferry::stable_sort(range, compare);
}
FERRY_TAKES_MIDDLE(partial_sort)

/// Writes as many of the least elements as the output holds.
template <detail::any_range In, detail::any_range Out, class Compare = std::less<>>
  requires(!detail::range_or_iterator<Compare>)
auto partial_sort_copy(In&& in, Out&& out, const Compare& compare = {}) {
  constexpr const char* algorithm = "partial_sort_copy";
  return detail::with_copy(algorithm, in, [&](const auto& copy) {
    const auto least =
        detail::first_n(algorithm, copy, std::min(detail::length_of(in), detail::checked_length(algorithm, out)));
    ferry::stable_sort(copy, compare);
    detail::copy_into(algorithm, least, out);
    return detail::start_of(out) + detail::length_of(least);
  });
}
FERRY_TAKES_SECOND_ITERATORS(partial_sort_copy)
FERRY_TAKES_ITERATORS(partial_sort_copy)

}  // namespace FERRY_FLAVOR
}  // namespace ferry
