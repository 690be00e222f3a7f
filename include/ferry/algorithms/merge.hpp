#pragma once

// Merges and set operations, of two sorted ranges.

#include <ferry/detail/merge_plan.hpp>
#include <utility>

namespace ferry {
namespace detail {
inline namespace FERRY_FLAVOR {

inline constexpr kept_elements all_elements{.partners = true, .single_left = true, .single_right = true};
inline constexpr kept_elements only_partners{.partners = true};
inline constexpr kept_elements only_single_left{.single_left = true};
inline constexpr kept_elements only_singles{.single_left = true, .single_right = true};

/// Completes the plan, and returns how many elements it keeps. With `Pairs` it is a set operation's.
template <bool Pairs, class Job, class Left, class Right, class Compare>
std::int64_t make_plan(Job& job, const merge_plan& plan, const Left& left, const Right& right, const Compare& compare,
                       kept_elements keeps) {
  walk_merge<Pairs>(job, plan, left, right, compare, keeps);
  if constexpr (Pairs) {
    return plan.count_kept(job);
  } else {
    plan.keep_each_once(job);
    return plan.count;
  }
}

/// The type in which elements of two ranges go to an output.
template <class In, class Other, class Out>
using merged_type =
    std::conditional_t<std::is_same_v<element_of<In>, element_of<Other>>, element_of<In>, element_of<Out>>;

template <bool Pairs, class In, class Other, class Out, class Compare>
// NOLINTNEXTLINE(misc-unused-parameters): it misses the arguments of a dependent constructor
auto combine(const char* algorithm, kept_elements keeps, In& in, Other& other, Out& out, const Compare& compare) {
  job<parts_of<In>, parts_of<Other>, parts_of<Out>, Compare> job(algorithm, in, other, out);
  const auto left = job.read(in, length_of(in));
  const auto right = job.read(other, length_of(other));
  if constexpr (Pairs && is_stored<Out> && suit_local_memory<decltype(job), decltype(left), decltype(right)>) {
    // A plan tells the length before anything is written, so it serves an output that may be too short, or that
    // travels.
    const std::int64_t most = keeps.most_of(length_of(in), length_of(other));
    const bool has_room = sequence_of(out).storage != nullptr && job_base::room_in(sequence_of(out), 0) >= most;
    if (has_room && length_of(in) > 0 && length_of(other) > 0 &&
        packs_sets_in_one_pass(job.target(), sizeof(key_of<decltype(left)>))) {
      const auto to = job.update(out, most);
      const std::int64_t kept = pack_set(job, left, length_of(in), right, length_of(other), to, most, compare, keeps);
      job.finish();
      return start_of(out) + kept;
    }
  }
  const merge_plan plan(job, length_of(in), length_of(other));
  const std::int64_t kept = make_plan<Pairs>(job, plan, left, right, compare, keeps);
  move_merged<merged_type<In, Other, Out>>(job, plan, left, right, job.write(out, kept));
  job.finish();
  return start_of(out) + kept;
}

template <bool Pairs, class Keys, class OtherKeys, class Values, class OtherValues, class KeysOut, class Out,
          class Compare>
// NOLINTNEXTLINE(misc-unused-parameters): it misses the arguments of a dependent constructor
auto combine_by_key(const char* algorithm, kept_elements keeps, Keys& keys, OtherKeys& other_keys, Values& values,
                    OtherValues& other_values, KeysOut& keys_out, Out& out, const Compare& compare) {
  job<parts_of<Keys>, parts_of<OtherKeys>, parts_of<Values>, parts_of<OtherValues>, parts_of<KeysOut>, parts_of<Out>,
      Compare>
      job(algorithm, keys, other_keys, values, other_values, keys_out, out);
  const auto left = job.read(keys, length_of(keys));
  const auto right = job.read(other_keys, length_of(other_keys));
  const auto left_values = job.read(values, length_of(keys));
  const auto right_values = job.read(other_values, length_of(other_keys));
  const merge_plan plan(job, length_of(keys), length_of(other_keys));
  const std::int64_t kept = make_plan<Pairs>(job, plan, left, right, compare, keeps);
  const auto keys_to = job.write(keys_out, kept);
  const auto to = job.write(out, kept);
  move_merged<merged_type<Keys, OtherKeys, KeysOut>>(job, plan, left, right, keys_to);
  move_merged<merged_type<Values, OtherValues, Out>>(job, plan, left_values, right_values, to);
  job.finish();
  return std::pair(start_of(keys_out) + kept, start_of(out) + kept);
}

}  // namespace FERRY_FLAVOR
}  // namespace detail

inline namespace FERRY_FLAVOR {

/// Of equal elements, the first range's come first.
template <detail::any_range In, detail::any_range Other, detail::range_or_iterator Out, class Compare = std::less<>>
  requires(!detail::range_or_iterator<Compare>)
auto merge(In&& in, Other&& other, Out&& out, const Compare& compare = {}) {
  return detail::combine<false>("merge", detail::all_elements, in, other, out, compare);
}

template <detail::any_range In, class First, detail::end_for<First> Last, detail::range_or_iterator Out,
          class Compare = std::less<>>
auto merge(In&& in, First first, Last&& last, Out&& out, const Compare& compare = {}) {
  return ferry::merge(in, detail::iterator_pair<First>{first, last}, out, compare);
}
FERRY_TAKES_ITERATORS(merge)

/// Each value goes with its key. Returns the ends of both outputs.
template <detail::any_range Keys, detail::any_range OtherKeys, detail::range_or_iterator Values,
          detail::range_or_iterator OtherValues, detail::range_or_iterator KeysOut, detail::range_or_iterator Out,
          class Compare = std::less<>>
  requires(!detail::range_or_iterator<Compare>)
auto merge_by_key(Keys&& keys, OtherKeys&& other_keys, Values&& values, OtherValues&& other_values, KeysOut&& keys_out,
                  Out&& out, const Compare& compare = {}) {
  return detail::combine_by_key<false>("merge_by_key", detail::all_elements, keys, other_keys, values, other_values,
                                       keys_out, out, compare);
}
FERRY_TAKES_SECOND_ITERATORS(merge_by_key)
FERRY_TAKES_ITERATORS(merge_by_key)

template <detail::any_range Range, class Compare = std::less<>>
  requires(!detail::range_or_iterator<Compare>)
void inplace_merge(Range&& range, const detail::iterator_of<Range>& middle, const Compare& compare = {}) {
  const std::int64_t split = detail::offset_in("inplace_merge", range, middle);
  const auto early = detail::first_n("inplace_merge", range, split);
  const auto late = detail::first_n("inplace_merge", middle, detail::length_of(range) - split);
  detail::combine<false>("inplace_merge", detail::all_elements, early, late, range, compare);
}
FERRY_TAKES_MIDDLE(inplace_merge)

template <detail::any_range In, detail::any_range Other, detail::range_or_iterator Out, class Compare = std::less<>>
  requires(!detail::range_or_iterator<Compare>)
auto set_union(In&& in, Other&& other, Out&& out, const Compare& compare = {}) {
  return detail::combine<true>("set_union", detail::all_elements, in, other, out, compare);
}
FERRY_TAKES_SECOND_ITERATORS(set_union)
FERRY_TAKES_ITERATORS(set_union)

/// Each value goes with its key. Returns the ends of both outputs.
template <detail::any_range Keys, detail::any_range OtherKeys, detail::range_or_iterator Values,
          detail::range_or_iterator OtherValues, detail::range_or_iterator KeysOut, detail::range_or_iterator Out,
          class Compare = std::less<>>
  requires(!detail::range_or_iterator<Compare>)
auto set_union_by_key(Keys&& keys, OtherKeys&& other_keys, Values&& values, OtherValues&& other_values,
                      KeysOut&& keys_out, Out&& out, const Compare& compare = {}) {
  return detail::combine_by_key<true>("set_union_by_key", detail::all_elements, keys, other_keys, values, other_values,
                                      keys_out, out, compare);
}
FERRY_TAKES_SECOND_ITERATORS(set_union_by_key)
FERRY_TAKES_ITERATORS(set_union_by_key)

template <detail::any_range In, detail::any_range Other, detail::range_or_iterator Out, class Compare = std::less<>>
  requires(!detail::range_or_iterator<Compare>)
auto set_intersection(In&& in, Other&& other, Out&& out, const Compare& compare = {}) {
  return detail::combine<true>("set_intersection", detail::only_partners, in, other, out, compare);
}
FERRY_TAKES_SECOND_ITERATORS(set_intersection)
FERRY_TAKES_ITERATORS(set_intersection)

/// Only the first range has values, since no element of the other is kept.
template <detail::any_range Keys, detail::any_range OtherKeys, detail::range_or_iterator Values,
          detail::range_or_iterator KeysOut, detail::range_or_iterator Out, class Compare = std::less<>>
  requires(!detail::range_or_iterator<Compare>)
auto set_intersection_by_key(Keys&& keys, OtherKeys&& other_keys, Values&& values, KeysOut&& keys_out, Out&& out,
                             const Compare& compare = {}) {
  const constant_iterator unused(detail::blank<detail::element_of<Values>>());
  return detail::combine_by_key<true>("set_intersection_by_key", detail::only_partners, keys, other_keys, values,
                                      unused, keys_out, out, compare);
}
FERRY_TAKES_SECOND_ITERATORS(set_intersection_by_key)
FERRY_TAKES_ITERATORS(set_intersection_by_key)

template <detail::any_range In, detail::any_range Other, detail::range_or_iterator Out, class Compare = std::less<>>
  requires(!detail::range_or_iterator<Compare>)
auto set_difference(In&& in, Other&& other, Out&& out, const Compare& compare = {}) {
  return detail::combine<true>("set_difference", detail::only_single_left, in, other, out, compare);
}
FERRY_TAKES_SECOND_ITERATORS(set_difference)
FERRY_TAKES_ITERATORS(set_difference)

template <detail::any_range Keys, detail::any_range OtherKeys, detail::range_or_iterator Values,
          detail::range_or_iterator OtherValues, detail::range_or_iterator KeysOut, detail::range_or_iterator Out,
          class Compare = std::less<>>
  requires(!detail::range_or_iterator<Compare>)
auto set_difference_by_key(Keys&& keys, OtherKeys&& other_keys, Values&& values, OtherValues&& other_values,
                           KeysOut&& keys_out, Out&& out, const Compare& compare = {}) {
  return detail::combine_by_key<true>("set_difference_by_key", detail::only_single_left, keys, other_keys, values,
                                      other_values, keys_out, out, compare);
}
FERRY_TAKES_SECOND_ITERATORS(set_difference_by_key)
FERRY_TAKES_ITERATORS(set_difference_by_key)

template <detail::any_range In, detail::any_range Other, detail::range_or_iterator Out, class Compare = std::less<>>
  requires(!detail::range_or_iterator<Compare>)
auto set_symmetric_difference(In&& in, Other&& other, Out&& out, const Compare& compare = {}) {
  return detail::combine<true>("set_symmetric_difference", detail::only_singles, in, other, out, compare);
}
FERRY_TAKES_SECOND_ITERATORS(set_symmetric_difference)
FERRY_TAKES_ITERATORS(set_symmetric_difference)

template <detail::any_range Keys, detail::any_range OtherKeys, detail::range_or_iterator Values,
          detail::range_or_iterator OtherValues, detail::range_or_iterator KeysOut, detail::range_or_iterator Out,
          class Compare = std::less<>>
  requires(!detail::range_or_iterator<Compare>)
auto set_symmetric_difference_by_key(Keys&& keys, OtherKeys&& other_keys, Values&& values, OtherValues&& other_values,
                                     KeysOut&& keys_out, Out&& out, const Compare& compare = {}) {
  return detail::combine_by_key<true>("set_symmetric_difference_by_key", detail::only_singles, keys, other_keys, values,
                                      other_values, keys_out, out, compare);
}
FERRY_TAKES_SECOND_ITERATORS(set_symmetric_difference_by_key)
FERRY_TAKES_ITERATORS(set_symmetric_difference_by_key)

/// Whether each element of `other` has a partner in `in`.
template <detail::any_range In, detail::any_range Other, class Compare = std::less<>>
  requires(!detail::range_or_iterator<Compare>)
bool includes(In&& in, Other&& other, const Compare& compare = {}) {
  detail::job<detail::parts_of<In>, detail::parts_of<Other>, Compare> job("includes", in, other);
  const auto left = job.read(in, detail::length_of(in));
  const auto right = job.read(other, detail::length_of(other));
  const detail::merge_plan plan(job, detail::length_of(in), detail::length_of(other));
  return detail::make_plan<true>(job, plan, left, right, compare, {.single_right = true}) == 0;
}
FERRY_TAKES_SECOND_ITERATORS(includes)
FERRY_TAKES_ITERATORS(includes)

}  // namespace FERRY_FLAVOR
}  // namespace ferry
