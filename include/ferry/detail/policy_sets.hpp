#pragma once

// The standard's parallel operations on sorted sets. Of equal elements, the k-th of one range and the k-th of the other
// are *partners*. Each element finds its own by binary search, so an operation is one selection or one fold.

#include <ferry/detail/policy_algorithms.hpp>

namespace ferry::detail::policies {

template <class T>
struct sorted_cells {
  template <class Compare>
  bool has_partner(std::int64_t index, const sorted_cells& other, const Compare& compare) const {
    const T& own = elements[index];
    const std::int64_t equals_before = index - detail::rank_in<false>(elements, index, own, compare, index);
    const std::int64_t place = detail::rank_in<false>(other.elements, other.count, own, compare, index) + equals_before;
    return place < other.count && !compare(own, other.elements[place]);
  }

  cells<const T> elements;
  std::int64_t count;
};

template <class Job, class T>
sorted_cells<T> read_sorted(Job& job, std::span<const T> range) {
  return {job.read(range, std::ssize(range)), std::ssize(range)};
}

/// The elements that an operation keeps. Of two partners, that is never the right one.
struct kept_elements {
  bool partners = false;
  bool single_left = false;
  bool single_right = false;
};

template <kept_elements Kept, class T, class Compare>
T* combine_sets(std::span<const T> in, std::span<const T> other, T* out, const Compare& compare) {
  job<Compare> job("set operation", in, other, out);
  const auto left = policies::read_sorted(job, in);
  const auto right = policies::read_sorted(job, other);
  const std::int64_t count = left.count + (Kept.single_right ? right.count : 0);
  const auto to = job.write(out, count, job_base::output::at_most);
  // With both ranges' elements, the index is a place in their merge.
  const auto load = [&](std::int64_t index) {
    std::int64_t a = index;
    if constexpr (Kept.single_right) {
      a = detail::split_of(left.elements, left.count, right.elements, right.count, index, compare);
      const std::int64_t b = index - a;
      if (a == left.count || (b < right.count && compare(right.elements[b], left.elements[a])))
        return scan_input{!right.has_partner(b, left, compare), nothing(), right.elements[b]};
    }
    const bool is_kept = Kept.partners == Kept.single_left || left.has_partner(a, right, compare) == Kept.partners;
    return scan_input{is_kept, nothing(), left.elements[a]};
  };
  const auto store = [&](std::int64_t place, const auto& scanned) {
    if (scanned.flag) to.put(place, scanned.payload);
  };
  return out + job.finish(detail::scan<scan_shape<bool, nothing, T, detail::stored::flagged>>(
                   job, count, load, nothing(), store, {.counts = true}));
}

template <kept_elements Kept, class Call, class In, class Other, class Out, class Compare>
Out offer_sets(const Call& call, In first, In last, Other other, Other end, Out out, const Compare& compare) {
  return policies::offer_for_place(call, (last - first) + (end - other), out, [&] {
    return combine_sets<Kept, std::iter_value_t<In>>(policies::span_of(first, last), policies::span_of(other, end),
                                                     std::to_address(out), policies::as_test(compare));
  });
}

template <class Call, stored In, stored_like<In> Other, stored_like<In> Out, class Compare = std::less<>>
Out set_union(const Call& call, In first, In last, Other other, Other end, Out out, const Compare& compare = {}) {
  constexpr kept_elements kept{.partners = true, .single_left = true, .single_right = true};
  return offer_sets<kept>(call, first, last, other, end, out, compare);
}

template <class Call, stored In, stored_like<In> Other, stored_like<In> Out, class Compare = std::less<>>
Out set_intersection(const Call& call, In first, In last, Other other, Other end, Out out,
                     const Compare& compare = {}) {
  return offer_sets<kept_elements{.partners = true}>(call, first, last, other, end, out, compare);
}

template <class Call, stored In, stored_like<In> Other, stored_like<In> Out, class Compare = std::less<>>
Out set_difference(const Call& call, In first, In last, Other other, Other end, Out out, const Compare& compare = {}) {
  return offer_sets<kept_elements{.single_left = true}>(call, first, last, other, end, out, compare);
}

template <class Call, stored In, stored_like<In> Other, stored_like<In> Out, class Compare = std::less<>>
Out set_symmetric_difference(const Call& call, In first, In last, Other other, Other end, Out out,
                             const Compare& compare = {}) {
  constexpr kept_elements kept{.single_left = true, .single_right = true};
  return offer_sets<kept>(call, first, last, other, end, out, compare);
}

template <class T, class Compare>
bool all_have_partners(std::span<const T> wanted, std::span<const T> among, const Compare& compare) {
  job<Compare> job("includes", wanted, among);
  const auto own = policies::read_sorted(job, wanted);
  const auto other = policies::read_sorted(job, among);
  return detail::count_where(job, own.count, [&](std::int64_t i) { return !own.has_partner(i, other, compare); }) == 0;
}

template <class Call, stored In, stored_like<In> Other, class Compare = std::less<>>
bool includes(const Call& call, In first, In last, Other other, Other end, const Compare& compare = {}) {
  const auto with_ferry = [&] {
    return all_have_partners<std::iter_value_t<In>>(policies::span_of(other, end), policies::span_of(first, last),
                                                    policies::as_test(compare));
  };
  return detail::offer_call(call.where, end - other, with_ferry, call);
}

}  // namespace ferry::detail::policies

// NOLINTBEGIN(bugprone-std-namespace-modification,cert-dcl58-cpp,performance-unnecessary-value-param)
namespace std {

FERRY_OVERLOAD_TWO_RANGES_OUT(set_union)
FERRY_OVERLOAD_TWO_RANGES_OUT(set_intersection)
FERRY_OVERLOAD_TWO_RANGES_OUT(set_difference)
FERRY_OVERLOAD_TWO_RANGES_OUT(set_symmetric_difference)
FERRY_OVERLOAD_TWO_RANGES(includes)

}  // namespace std
// NOLINTEND(bugprone-std-namespace-modification,cert-dcl58-cpp,performance-unnecessary-value-param)
