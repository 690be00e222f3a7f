#pragma once

// Algorithms on the order of a range as a whole.

#include <ferry/algorithms/copy.hpp>
#include <ferry/algorithms/fill.hpp>
#include <ferry/algorithms/find.hpp>
#include <ferry/algorithms/sort.hpp>
#include <ferry/detail/philox.hpp>

namespace ferry {
namespace detail {
inline namespace FERRY_FLAVOR {

/// A generator may give as few as 15 bits at a time.
template <class Generator>
std::uint64_t seed_from(Generator& generator) {
  std::uint64_t seed = 0;
  for (int k = 0; k < 5; ++k) seed = seed * 0x9E3779B97F4A7C15 + static_cast<std::uint64_t>(generator());
  return seed;
}

}  // namespace FERRY_FLAVOR
}  // namespace detail

inline namespace FERRY_FLAVOR {

/// It sorts by random keys of 64 bits. The generator only seeds those, so the order is the same on every device.
template <detail::any_range Range, class Generator>
void shuffle(Range&& range, Generator&& generator) {
  detail::job<> job("shuffle", range);
  const auto keys = detail::range_of<std::uint64_t>(job.template scratch_for<std::uint64_t>(detail::length_of(range)));
  const auto key_for = [seed = detail::seed_from(generator)](const auto& i) {
    const auto words =
        detail::philox_block(detail::variable(i, seed), detail::variable(i, detail::fixed<std::uint64_t{0}>),
                             detail::cast<std::uint64_t>(i));
    return detail::cast<std::uint64_t>(words[0]) << detail::fixed<32> | detail::cast<std::uint64_t>(words[1]);
  };
  ferry::tabulate(keys, detail::made_of<>(key_for));
  ferry::stable_sort_by_key(keys, range);
}
FERRY_TAKES_ITERATORS(shuffle)

template <detail::any_range In, detail::range_or_iterator Out, class Generator>
void shuffle_copy(In&& in, Out&& out, Generator&& generator) {
  detail::copy_into("shuffle_copy", in, out);
  ferry::shuffle(detail::first_n("shuffle_copy", out, detail::length_of(in)), generator);
}
FERRY_TAKES_ITERATORS(shuffle_copy)

/// It sorts copies of both, so the elements need `<` as well as `==`.
template <detail::any_range In, detail::range_or_iterator Other>
bool is_permutation(In&& in, Other&& other) {
  constexpr const char* algorithm = "is_permutation";
  const std::int64_t count = detail::checked_length(algorithm, in);
  if constexpr (detail::any_range<Other>) {
    if (detail::checked_length(algorithm, other) != count) return false;
  }
  const auto second = detail::first_n(algorithm, other, count);
  return detail::with_copy(algorithm, in, [&](const auto& left) {
    return detail::with_copy(algorithm, second, [&](const auto& right) {
      ferry::stable_sort(left);
      ferry::stable_sort(right);
      return ferry::equal(left, right);
    });
  });
}
FERRY_TAKES_SECOND_ITERATORS(is_permutation)
FERRY_TAKES_ITERATORS(is_permutation)

/// Returns false if the range was the last permutation, and is now the first.
template <detail::any_range Range, class Compare = std::less<>>
  requires(!detail::range_or_iterator<Compare>)
bool next_permutation(Range&& range, const Compare& compare = {}) {
  constexpr const char* algorithm = "next_permutation";
  const std::int64_t count = detail::checked_length(algorithm, range);
  const auto last = std::make_reverse_iterator(detail::start_of(range) + count);
  const auto backwards = detail::first_n(algorithm, last, count);
  const std::int64_t falling =
      detail::search_neighbours(algorithm, detail::first_where, backwards, detail::converse_of(compare)) + 1;
  const auto tail = detail::first_n(algorithm, last, falling);
  if (falling < count) {
    const auto pivot = detail::first_n(algorithm, tail.last, 1);
    ferry::swap_ranges(pivot, ferry::find_first_of(tail, pivot, detail::converse_of(compare)));
  }
  ferry::reverse(tail);
  return falling < count;
}
FERRY_TAKES_ITERATORS(next_permutation)

template <detail::any_range Range, class Compare = std::less<>>
  requires(!detail::range_or_iterator<Compare>)
bool prev_permutation(Range&& range, const Compare& compare = {}) {
  return ferry::next_permutation(range, detail::converse_of(compare));
}
FERRY_TAKES_ITERATORS(prev_permutation)

}  // namespace FERRY_FLAVOR
}  // namespace ferry
