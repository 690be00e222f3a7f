#pragma once

// The standard's parallel algorithms that stand on Ferry's scans, selections and sorts. They take contiguous elements
// that copy as bytes.

#include <ferry/algorithms/copy.hpp>
#include <ferry/algorithms/merge.hpp>
#include <ferry/algorithms/partition.hpp>
#include <ferry/algorithms/reduce.hpp>
#include <ferry/algorithms/select.hpp>
#include <ferry/algorithms/sort.hpp>
#include <ferry/detail/policy_loops.hpp>
#include <span>

namespace ferry::detail::policies {

/// Larger elements would leave a group's local memory no room for a tile.
inline constexpr std::size_t largest_element = 128;

template <class It>
concept stored = std::contiguous_iterator<It> && std::is_trivially_copyable_v<std::iter_value_t<It>> &&
                 std::is_trivially_copy_constructible_v<std::iter_value_t<It>> &&
                 std::is_copy_assignable_v<std::iter_value_t<It>> && sizeof(std::iter_value_t<It>) <= largest_element;

template <class Out, class In>
concept stored_like = stored<Out> && std::is_same_v<std::iter_value_t<Out>, std::iter_value_t<In>>;

/// Whether a scan may hold its totals as T, and gives them to the output as they are.
template <class T, class In, class Out>
concept scans_as = stored<In> && stored<Out> && std::is_same_v<T, std::iter_value_t<In>> &&
                   (std::is_same_v<T, std::iter_value_t<Out>> ||
                    (std::is_arithmetic_v<T> && std::is_arithmetic_v<std::iter_value_t<Out>>));

/// A standard functor on numbers stays as it is, since the algorithms know those.
template <class In, class Function>
auto marked(const Function& function) {
  if constexpr (is_standard<Function> && device_number<std::iter_value_t<In>>) {
    return function;
  } else {
    return offered<Function>{function};
  }
}

/// A predicate's result need not be one that can be copied.
template <class Predicate>
auto as_test(const Predicate& predicate) {
  auto test = [predicate](auto&... elements) { return static_cast<bool>(detail::call_own(predicate, elements...)); };
  return offered<decltype(test)>{std::move(test)};
}

template <class In, class Compare>
auto marked_test(const Compare& compare) {
  if constexpr (is_standard<Compare>) {
    return marked<In>(compare);
  } else {
    return policies::as_test(compare);
  }
}

template <class In>
auto span_of(In first, In last) {
  return std::span(std::to_address(first), static_cast<std::size_t>(last - first));
}

/// For an algorithm that returns a place in what `start` begins.
template <class Call, class It, class WithFerry>
It offer_for_place(const Call& call, std::int64_t count, It start, const WithFerry& with_ferry) {
  return detail::offer_call(
      call.where, count, [&] { return start + (std::to_address(with_ferry()) - std::to_address(start)); }, call);
}

// Sorts.

template <class Call, stored In, class Compare = std::less<>>
void stable_sort(const Call& call, In first, In last, const Compare& compare = {}) {
  detail::offer_call(
      call.where, last - first, [&] { ferry::stable_sort(policies::span_of(first, last), marked_test<In>(compare)); },
      call);
}

template <class Call, stored In, class Compare = std::less<>>
void sort(const Call& call, In first, In last, const Compare& compare = {}) {
  policies::stable_sort(call, first, last, compare);
}

template <class Call, stored In, class Compare = std::less<>>
void partial_sort(const Call& call, In first, In /*middle*/, In last, const Compare& compare = {}) {
  policies::stable_sort(call, first, last, compare);
}

template <class Call, stored In, class Compare = std::less<>>
void nth_element(const Call& call, In first, In /*nth*/, In last, const Compare& compare = {}) {
  policies::stable_sort(call, first, last, compare);
}

template <class Call, stored In, class Compare = std::less<>>
void inplace_merge(const Call& call, In first, In middle, In last, const Compare& compare = {}) {
  const auto with_ferry = [&] {
    const auto all = policies::span_of(first, last);
    ferry::inplace_merge(all, all.begin() + (middle - first), marked_test<In>(compare));
  };
  detail::offer_call(call.where, last - first, with_ferry, call);
}

template <class Call, stored In, stored_like<In> Out, class Compare = std::less<>>
Out partial_sort_copy(const Call& call, In first, In last, Out out, Out end, const Compare& compare = {}) {
  return policies::offer_for_place(call, out == end ? 0 : last - first, out, [&] {
    return ferry::partial_sort_copy(policies::span_of(first, last), policies::span_of(out, end),
                                    marked_test<In>(compare));
  });
}

template <class Call, stored In, stored_like<In> Other, stored_like<In> Out, class Compare = std::less<>>
Out merge(const Call& call, In first, In last, Other other, Other end, Out out, const Compare& compare = {}) {
  return policies::offer_for_place(call, (last - first) + (end - other), out, [&] {
    return ferry::merge(policies::span_of(first, last), policies::span_of(other, end), std::to_address(out),
                        marked_test<In>(compare));
  });
}

template <class Call, stored In>
In rotate(const Call& call, In first, In middle, In last) {
  const std::int64_t count = last - first;
  const std::int64_t shift = middle - first;
  return policies::offer_for_place(call, shift == 0 || shift == count ? 0 : count, first, [&] {
    auto all = policies::span_of(first, last);
    detail::rotate_into<offered<nothing>>("rotate", all, shift, all);
    return all.data() + (count - shift);
  });
}

// Extremes.

template <class Call, stored In, class Compare = std::less<>>
In min_element(const Call& call, In first, In last, const Compare& compare = {}) {
  return policies::offer_for_place(call, last - first, first, [&] {
    return ferry::min_element(policies::span_of(first, last), marked_test<In>(compare));
  });
}

template <class Call, stored In, class Compare = std::less<>>
In max_element(const Call& call, In first, In last, const Compare& compare = {}) {
  return policies::offer_for_place(call, last - first, first, [&] {
    return ferry::max_element(policies::span_of(first, last), marked_test<In>(compare));
  });
}

template <class Call, stored In, class Compare = std::less<>>
std::pair<In, In> minmax_element(const Call& call, In first, In last, const Compare& compare = {}) {
  const auto with_ferry = [&] {
    const auto all = policies::span_of(first, last);
    const auto [least, most] = ferry::minmax_element(all, marked_test<In>(compare));
    return std::pair(first + (least - all.begin()), first + (most - all.begin()));
  };
  return detail::offer_call(call.where, last - first, with_ferry, call);
}

// Scans.

template <class Call, class In, class Out, class Op = std::plus<>>
  requires scans_as<std::iter_value_t<In>, In, Out>
Out inclusive_scan(const Call& call, In first, In last, Out out, const Op& op = {}) {
  return policies::offer_for_place(call, last - first, out, [&] {
    return ferry::inclusive_scan(policies::span_of(first, last), std::to_address(out), marked<In>(op));
  });
}

template <class Call, class In, class Out, class Op, scans_as<In, Out> T>
Out inclusive_scan(const Call& call, In first, In last, Out out, const Op& op, const T& init) {
  return policies::offer_for_place(call, last - first, out, [&] {
    return ferry::inclusive_scan(policies::span_of(first, last), std::to_address(out), marked<In>(op), init);
  });
}

template <class Call, class In, class Out, scans_as<In, Out> T, class Op = std::plus<>>
Out exclusive_scan(const Call& call, In first, In last, Out out, const T& init, const Op& op = {}) {
  return policies::offer_for_place(call, last - first, out, [&] {
    return ferry::exclusive_scan(policies::span_of(first, last), std::to_address(out), init, marked<In>(op));
  });
}

template <class In, class Function>
using term_of = std::decay_t<std::invoke_result_t<Function&, reference_of<In>>>;

template <class T, class In, class Out, class Function>
concept scans_terms_as = scans_as<T, T*, Out> && can_fold<T, term_of<In, Function>>();

/// The terms are stored first, since the function may keep state, and a scan may load each element twice.
/// `scan(terms, out)` does the rest.
template <class T, class Call, class In, class Out, class Function, class Scan>
Out scan_terms(const Call& call, In first, In last, Out out, const Function& function, const Scan& scan) {
  const std::int64_t count = policies::length(first, last);
  return policies::offer_for_place(call, count, out, [&] {
    const auto start = std::to_address(out);
    job<offered<nothing>> job("transform_scan", start);
    const sequence held = job.scratch_for<T>(count);
    const cells<T> terms(held);
    detail::each(job, count,
                 [&, first](std::int64_t i) { terms.put(i, detail::call_own(function, *policies::after(first, i))); });
    return scan(range_of<const T>(held), start);
  });
}

template <class Call, class In, class Out, class Op, class Function, class = input<In>>
  requires scans_terms_as<term_of<In, Function>, In, Out, Function>
Out transform_inclusive_scan(const Call& call, In first, In last, Out out, const Op& op, const Function& function) {
  using T = term_of<In, Function>;
  return scan_terms<T>(call, first, last, out, function,
                       [&](const auto& terms, auto* to) { return ferry::inclusive_scan(terms, to, marked<T*>(op)); });
}

template <class Call, class In, class Out, class Op, class Function, scans_terms_as<In, Out, Function> T,
          class = input<In>>
Out transform_inclusive_scan(const Call& call, In first, In last, Out out, const Op& op, const Function& function,
                             const T& init) {
  return scan_terms<T>(call, first, last, out, function, [&](const auto& terms, auto* to) {
    return ferry::inclusive_scan(terms, to, marked<T*>(op), init);
  });
}

template <class Call, class In, class Out, class Op, class Function, scans_terms_as<In, Out, Function> T,
          class = input<In>>
Out transform_exclusive_scan(const Call& call, In first, In last, Out out, const T& init, const Op& op,
                             const Function& function) {
  return scan_terms<T>(call, first, last, out, function, [&](const auto& terms, auto* to) {
    return ferry::exclusive_scan(terms, to, init, marked<T*>(op));
  });
}

// Selections.

template <class Predicate>
auto failing(const Predicate& predicate) {
  return [predicate](auto& element) { return !detail::call_own(predicate, element); };
}

template <class T>
auto is_equal_to(const T& value) {
  return [value](auto& element) { return static_cast<bool>(element == value); };
}

template <class Call, stored In, stored_like<In> Out, class Predicate>
Out copy_if(const Call& call, In first, In last, Out out, const Predicate& predicate) {
  return policies::offer_for_place(call, last - first, out, [&] {
    return ferry::copy_if(policies::span_of(first, last), std::to_address(out), policies::as_test(predicate));
  });
}

template <class Call, stored In, stored_like<In> Out, class Predicate>
Out remove_copy_if(const Call& call, In first, In last, Out out, const Predicate& predicate) {
  return policies::copy_if(call, first, last, out, policies::failing(predicate));
}

template <class Call, stored In, stored_like<In> Out, std::copy_constructible T>
Out remove_copy(const Call& call, In first, In last, Out out, const T& value) {
  return policies::remove_copy_if(call, first, last, out, policies::is_equal_to(value));
}

template <class Call, stored In, class Predicate>
In remove_if(const Call& call, In first, In last, const Predicate& predicate) {
  return policies::offer_for_place(call, last - first, first, [&] {
    return ferry::remove_if(policies::span_of(first, last), policies::as_test(predicate));
  });
}

template <class Call, stored In, std::copy_constructible T>
In remove(const Call& call, In first, In last, const T& value) {
  return policies::remove_if(call, first, last, policies::is_equal_to(value));
}

template <class Call, stored In, stored_like<In> Out, class Equal = std::equal_to<>>
Out unique_copy(const Call& call, In first, In last, Out out, const Equal& equal = {}) {
  return policies::offer_for_place(call, last - first, out, [&] {
    return ferry::unique_copy(policies::span_of(first, last), std::to_address(out), marked_test<In>(equal));
  });
}

template <class Call, stored In, class Equal = std::equal_to<>>
In unique(const Call& call, In first, In last, const Equal& equal = {}) {
  return policies::offer_for_place(
      call, last - first, first, [&] { return ferry::unique(policies::span_of(first, last), marked_test<In>(equal)); });
}

template <class Call, stored In, class Predicate>
In stable_partition(const Call& call, In first, In last, const Predicate& predicate) {
  return policies::offer_for_place(call, last - first, first, [&] {
    return ferry::stable_partition(policies::span_of(first, last), policies::as_test(predicate));
  });
}

template <class Call, stored In, class Predicate>
In partition(const Call& call, In first, In last, const Predicate& predicate) {
  return policies::stable_partition(call, first, last, predicate);
}

template <class Call, stored In, stored_like<In> Passed, stored_like<In> Failed, class Predicate>
std::pair<Passed, Failed> partition_copy(const Call& call, In first, In last, Passed passed, Failed failed,
                                         const Predicate& predicate) {
  const auto with_ferry = [&] {
    const auto [passed_end, failed_end] = ferry::partition_copy(policies::span_of(first, last), std::to_address(passed),
                                                                std::to_address(failed), policies::as_test(predicate));
    return std::pair(passed + (passed_end - std::to_address(passed)), failed + (failed_end - std::to_address(failed)));
  };
  return detail::offer_call(call.where, last - first, with_ferry, call);
}

}  // namespace ferry::detail::policies

#define FERRY_OVERLOAD_RANGE_MIDDLE(name)                                                 \
  FERRY_OVERLOAD(name, (class In), (In first, In middle, In last), (first, middle, last)) \
  FERRY_OVERLOAD(name, (class In, class A), (In first, In middle, In last, A a), (first, middle, last, a))

// NOLINTBEGIN(bugprone-std-namespace-modification,cert-dcl58-cpp,performance-unnecessary-value-param)
namespace std {

FERRY_OVERLOAD_RANGE(sort)
FERRY_OVERLOAD_RANGE_1(sort)
FERRY_OVERLOAD_RANGE(stable_sort)
FERRY_OVERLOAD_RANGE_1(stable_sort)
FERRY_OVERLOAD_RANGE_MIDDLE(partial_sort)
FERRY_OVERLOAD_RANGE_MIDDLE(nth_element)
FERRY_OVERLOAD_RANGE_MIDDLE(inplace_merge)
FERRY_OVERLOAD_TWO_RANGES(partial_sort_copy)
FERRY_OVERLOAD_TWO_RANGES_OUT(merge)
FERRY_OVERLOAD(rotate, (class In), (In first, In middle, In last), (first, middle, last))

FERRY_OVERLOAD_RANGE(min_element)
FERRY_OVERLOAD_RANGE_1(min_element)
FERRY_OVERLOAD_RANGE(max_element)
FERRY_OVERLOAD_RANGE_1(max_element)
FERRY_OVERLOAD_RANGE(minmax_element)
FERRY_OVERLOAD_RANGE_1(minmax_element)

FERRY_OVERLOAD_RANGE_1(inclusive_scan)
FERRY_OVERLOAD_RANGE_2(inclusive_scan)
FERRY_OVERLOAD_RANGE_3(inclusive_scan)
FERRY_OVERLOAD_RANGE_2(exclusive_scan)
FERRY_OVERLOAD_RANGE_3(exclusive_scan)
FERRY_OVERLOAD_RANGE_3(transform_inclusive_scan)
FERRY_OVERLOAD_RANGE_4(transform_inclusive_scan)
FERRY_OVERLOAD_RANGE_4(transform_exclusive_scan)

FERRY_OVERLOAD_RANGE_2(copy_if)
FERRY_OVERLOAD_RANGE_2(remove_copy_if)
FERRY_OVERLOAD(remove_copy, (class In, class Out, class T), (In first, In last, Out out, const T& value),
               (first, last, out, value))
FERRY_OVERLOAD_RANGE_1(remove_if)
FERRY_OVERLOAD_RANGE_VALUE(remove)
FERRY_OVERLOAD_RANGE_1(unique_copy)
FERRY_OVERLOAD_RANGE_2(unique_copy)
FERRY_OVERLOAD_RANGE(unique)
FERRY_OVERLOAD_RANGE_1(unique)
FERRY_OVERLOAD_RANGE_1(stable_partition)
FERRY_OVERLOAD_RANGE_1(partition)
FERRY_OVERLOAD_RANGE_3(partition_copy)

}  // namespace std
// NOLINTEND(bugprone-std-namespace-modification,cert-dcl58-cpp,performance-unnecessary-value-param)
