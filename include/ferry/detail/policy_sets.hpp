#pragma once

// The standard's parallel operations on sorted sets.

#include <ferry/detail/policy_algorithms.hpp>

namespace ferry::detail::policies {

template <class Call, stored In, stored_like<In> Other, stored_like<In> Out, class Compare = std::less<>>
Out set_union(const Call& call, In first, In last, Other other, Other end, Out out, const Compare& compare = {}) {
  return policies::offer_for_place(call, (last - first) + (end - other), out, [&] {
    return ferry::set_union(policies::span_of(first, last), policies::span_of(other, end), std::to_address(out),
                            marked_test<In>(compare));
  });
}

template <class Call, stored In, stored_like<In> Other, stored_like<In> Out, class Compare = std::less<>>
Out set_intersection(const Call& call, In first, In last, Other other, Other end, Out out,
                     const Compare& compare = {}) {
  return policies::offer_for_place(call, (last - first) + (end - other), out, [&] {
    return ferry::set_intersection(policies::span_of(first, last), policies::span_of(other, end), std::to_address(out),
                                   marked_test<In>(compare));
  });
}

template <class Call, stored In, stored_like<In> Other, stored_like<In> Out, class Compare = std::less<>>
Out set_difference(const Call& call, In first, In last, Other other, Other end, Out out, const Compare& compare = {}) {
  return policies::offer_for_place(call, (last - first) + (end - other), out, [&] {
    return ferry::set_difference(policies::span_of(first, last), policies::span_of(other, end), std::to_address(out),
                                 marked_test<In>(compare));
  });
}

template <class Call, stored In, stored_like<In> Other, stored_like<In> Out, class Compare = std::less<>>
Out set_symmetric_difference(const Call& call, In first, In last, Other other, Other end, Out out,
                             const Compare& compare = {}) {
  return policies::offer_for_place(call, (last - first) + (end - other), out, [&] {
    return ferry::set_symmetric_difference(policies::span_of(first, last), policies::span_of(other, end),
                                           std::to_address(out), marked_test<In>(compare));
  });
}

template <class Call, stored In, stored_like<In> Other, class Compare = std::less<>>
bool includes(const Call& call, In first, In last, Other other, Other end, const Compare& compare = {}) {
  const auto with_ferry = [&] {
    return ferry::includes(policies::span_of(first, last), policies::span_of(other, end), marked_test<In>(compare));
  };
  return detail::offer_call(call.where, other == end ? 0 : (last - first) + (end - other), with_ferry, call);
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
