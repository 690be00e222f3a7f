#pragma once

// The standard's parallel algorithms that are one loop over an index. They take any iterators with random access, such
// as a program's own counting ones. This is C++17, since unchanged programs include it.

#include <ferry/detail/policy_overloads.hpp>
#include <iterator>

namespace ferry::detail::policies {

template <class It>
using reference_of = decltype(*std::declval<It&>());
template <class It>
using distance_of = typename std::iterator_traits<It>::difference_type;

/// A program's own iterator seldom has all that its category promises, and that of `views::iota` promises too little.
template <class It, class = void>
inline constexpr bool can_jump = false;
template <class It>
inline constexpr bool can_jump<It, std::void_t<decltype(*(std::declval<It&>() + std::declval<distance_of<It>>())),
                                               decltype(std::declval<It&>() - std::declval<It&>())>> = true;

/// Neighbouring bits of a `vector<bool>` share a word, so they count for no places of their own.
template <class It>
using input = std::enable_if_t<can_jump<It> && (std::is_reference_v<reference_of<It>> ||
                                                !std::is_same_v<typename std::iterator_traits<It>::value_type, bool>)>;
template <class It>
using output = std::enable_if_t<can_jump<It> && std::is_lvalue_reference_v<reference_of<It>>>;

/// Counting in an `int` stays in 32 bits, which a GPU divides several times as fast.
template <class It>
using index_for = std::conditional_t<std::is_integral_v<reference_of<It>> && sizeof(reference_of<It>) <= sizeof(int),
                                     int, std::int64_t>;

template <class It, class Index>
It after(It start, Index count) {  // NOLINT(performance-unnecessary-value-param): its `+` need not be const
  return start + static_cast<distance_of<It>>(count);
}

// This is no function, since the iterator that gives an element may own it, and must outlive its use.
#define FERRY_AT(start, index) (*ferry::detail::policies::after(start, index))

template <class It>
std::int64_t length(It first, It last) {
  return static_cast<std::int64_t>(last - first);
}

template <class It, class Call, class Body>
void each_index(const Call& call, std::int64_t count, const Body& body) {
  detail::offer_each<index_for<It>>(call.where, count, body, call);
}

struct least {
  std::int64_t operator()(std::int64_t left, std::int64_t right) const { return right < left ? right : left; }
};

/// The first index at which `test` holds, or `count`. `as_written` gives it too.
template <class It, class Test, class Written>
std::int64_t first_index(call_place where, std::int64_t count, const Test& test, const Written& as_written) {
  return detail::offer_fold<index_for<It>>(
      where, count, count, least(), [test, count](auto i) { return test(i) ? std::int64_t{i} : count; }, as_written);
}

template <class It, class Call, class Test>
bool holds_for_all(const Call& call, std::int64_t count, const Test& test, bool is_answer_negated = false) {
  const auto as_written = [&] { return int{call() != is_answer_negated}; };
  return (detail::offer_fold<index_for<It>>(
              call.where, count, 1, std::bit_and<>(), [test](auto i) { return int{test(i)}; }, as_written) != 0) !=
         is_answer_negated;
}

template <class In, class Predicate>
auto test_of(In first, const Predicate& predicate) {
  return [first, predicate](auto i) { return static_cast<bool>(detail::call_own(predicate, FERRY_AT(first, i))); };
}

template <class In, class Other, class Predicate>
auto test_of(In first, Other other, const Predicate& predicate) {
  return [=](auto i) { return static_cast<bool>(detail::call_own(predicate, FERRY_AT(first, i), FERRY_AT(other, i))); };
}

template <class Test>
auto negated(const Test& test) {
  return [test](auto i) { return !test(i); };
}

/// The value may be one of the elements, which a loop must not read while it writes them.
template <class T>
auto kept(const T& value) {
  if constexpr (std::is_trivially_copy_constructible_v<T>) {
    return [value]() -> const T& { return value; };
  } else {
    return [&value]() -> const T& { return value; };
  }
}

template <class T>
auto equals(const T& value) {
  return [own = policies::kept(value)](auto&& element) { return static_cast<bool>(element == own()); };
}

// Each element.

template <class Call, class In, class Size, class Function, class = input<In>>
In for_each_n(const Call& call, In first, Size size, const Function& function) {
  const auto count = static_cast<std::int64_t>(size);
  each_index<In>(call, count,
                 [first, &function](auto i) { static_cast<void>(detail::call_own(function, FERRY_AT(first, i))); });
  return policies::after(first, std::max<std::int64_t>(count, 0));
}

template <class Call, class In, class Function, class = input<In>>
void for_each(const Call& call, In first, In last, const Function& function) {
  policies::for_each_n(call, first, policies::length(first, last), function);
}

template <class Call, class In, class Out, class Function, class = input<In>, class = output<Out>>
Out transform(const Call& call, In first, In last, Out out, const Function& function) {
  const std::int64_t count = policies::length(first, last);
  each_index<In>(call, count,
                 [=, &function](auto i) { FERRY_AT(out, i) = detail::call_own(function, FERRY_AT(first, i)); });
  return policies::after(out, count);
}

template <class Call, class In, class Other, class Out, class Function, class = input<In>, class = input<Other>,
          class = output<Out>>
Out transform(const Call& call, In first, In last, Other other, Out out, const Function& function) {
  const std::int64_t count = policies::length(first, last);
  each_index<In>(call, count, [=, &function](auto i) {
    FERRY_AT(out, i) = detail::call_own(function, FERRY_AT(first, i), FERRY_AT(other, i));
  });
  return policies::after(out, count);
}

template <class Call, class In, class Size, class Out, class = input<In>, class = output<Out>>
Out copy_n(const Call& call, In first, Size size, Out out) {
  const auto count = std::max<std::int64_t>(static_cast<std::int64_t>(size), 0);
  each_index<In>(call, count, [=](auto i) { FERRY_AT(out, i) = FERRY_AT(first, i); });
  return policies::after(out, count);
}

template <class Call, class In, class Out, class = input<In>, class = output<Out>>
Out copy(const Call& call, In first, In last, Out out) {
  return policies::copy_n(call, first, policies::length(first, last), out);
}

template <class Call, class In, class Out, class = input<In>, class = output<Out>>
Out move(const Call& call, In first, In last, Out out) {
  return policies::copy(call, std::make_move_iterator(first), std::make_move_iterator(last), out);
}

template <class Call, class In, class Out, class = input<In>, class = output<Out>>
Out reverse_copy(const Call& call, In first, In last, Out out) {
  const std::int64_t count = policies::length(first, last);
  each_index<In>(call, count, [=](auto i) { FERRY_AT(out, i) = FERRY_AT(first, count - 1 - i); });
  return policies::after(out, count);
}

template <class Call, class In, class Out, class = input<In>, class = output<Out>>
Out rotate_copy(const Call& call, In first, In middle, In last, Out out) {
  const std::int64_t count = policies::length(first, last);
  const std::int64_t shift = policies::length(first, middle);
  each_index<In>(call, count, [=](auto i) {
    FERRY_AT(out, i) = FERRY_AT(first, i < count - shift ? i + shift : i + shift - count);
  });
  return policies::after(out, count);
}

template <class Call, class Out, class Size, class T, class = output<Out>>
Out fill_n(const Call& call, Out out, Size size, const T& value) {
  const auto count = std::max<std::int64_t>(static_cast<std::int64_t>(size), 0);
  each_index<Out>(call, count, [out, own = policies::kept(value)](auto i) { FERRY_AT(out, i) = own(); });
  return policies::after(out, count);
}

template <class Call, class Out, class T, class = output<Out>>
void fill(const Call& call, Out first, Out last, const T& value) {
  policies::fill_n(call, first, policies::length(first, last), value);
}

/// A generator that changes itself, as a counter does, would start afresh in each copy. So it is left to the library.
template <class Call, class Out, class Size, class Generator, class = output<Out>,
          class = std::enable_if_t<std::is_invocable_v<const Generator&>>>
Out generate_n(const Call& call, Out out, Size size, const Generator& generator) {
  const auto count = std::max<std::int64_t>(static_cast<std::int64_t>(size), 0);
  each_index<Out>(call, count, [out, &generator](auto i) { FERRY_AT(out, i) = detail::call_own(generator); });
  return policies::after(out, count);
}

template <class Call, class Out, class Generator>
auto generate(const Call& call, Out first, Out last, const Generator& generator)
    -> decltype(void(policies::generate_n(call, first, 0, generator))) {
  policies::generate_n(call, first, policies::length(first, last), generator);
}

template <class Call, class Out, class Predicate, class T, class = output<Out>>
void replace_if(const Call& call, Out first, Out last, const Predicate& predicate, const T& value) {
  each_index<Out>(call, policies::length(first, last),
                  [first, test = policies::test_of(first, predicate), own = policies::kept(value)](auto i) {
                    if (test(i)) FERRY_AT(first, i) = own();
                  });
}

template <class Call, class Out, class T, class = output<Out>>
void replace(const Call& call, Out first, Out last, const T& old, const T& value) {
  policies::replace_if(call, first, last, policies::equals(old), value);
}

template <class Call, class In, class Out, class Predicate, class T, class = input<In>, class = output<Out>>
Out replace_copy_if(const Call& call, In first, In last, Out out, const Predicate& predicate, const T& value) {
  const std::int64_t count = policies::length(first, last);
  each_index<In>(call, count, [=, test = policies::test_of(first, predicate), own = policies::kept(value)](auto i) {
    FERRY_AT(out, i) = test(i) ? own() : FERRY_AT(first, i);
  });
  return policies::after(out, count);
}

template <class Call, class In, class Out, class T, class = input<In>, class = output<Out>>
Out replace_copy(const Call& call, In first, In last, Out out, const T& old, const T& value) {
  return policies::replace_copy_if(call, first, last, out, policies::equals(old), value);
}

template <class Call, class One, class Other, class = output<One>, class = output<Other>>
Other swap_ranges(const Call& call, One first, One last, Other other) {
  const std::int64_t count = policies::length(first, last);
  each_index<One>(call, count, [=](auto i) { std::iter_swap(policies::after(first, i), policies::after(other, i)); });
  return policies::after(other, count);
}

template <class Call, class Out, class = output<Out>>
void reverse(const Call& call, Out first, Out last) {
  const std::int64_t count = policies::length(first, last);
  each_index<Out>(call, count / 2,
                  [=](auto i) { std::iter_swap(policies::after(first, i), policies::after(first, count - 1 - i)); });
}

template <class Call, class In, class Out, class Op = std::minus<>, class = input<In>, class = output<Out>>
Out adjacent_difference(const Call& call, In first, In last, Out out, const Op& op = {}) {
  const std::int64_t count = policies::length(first, last);
  each_index<In>(call, count, [=, &op](auto i) {
    if (i == 0) {
      FERRY_AT(out, i) = FERRY_AT(first, i);
    } else {
      FERRY_AT(out, i) = detail::call_own(op, FERRY_AT(first, i), FERRY_AT(first, i - 1));
    }
  });
  return policies::after(out, count);
}

// Folds.

/// A device folds values that copy as bytes, and each term becomes one before it is folded.
template <class T, class Term>
constexpr bool can_fold() {
  constexpr std::size_t largest_value = 1024;
  if constexpr (std::is_arithmetic_v<T> && std::is_arithmetic_v<Term>) {
    return std::is_same_v<std::common_type_t<T, Term>, T>;
  } else {
    return std::is_same_v<T, Term> && std::is_trivially_copy_constructible_v<T> &&
           std::is_trivially_destructible_v<T> && sizeof(T) <= largest_value;
  }
}
template <class T, class Term>
using foldable = std::enable_if_t<can_fold<T, std::decay_t<Term>>()>;

template <class Call, class In, class T, class Op, class Function, class = input<In>,
          class = foldable<T, std::invoke_result_t<Function&, reference_of<In>>>>
T transform_reduce(const Call& call, In first, In last, const T& init, const Op& op, const Function& function) {
  const auto term = [first, &function](auto i) -> T { return detail::call_own(function, FERRY_AT(first, i)); };
  return detail::offer_fold<index_for<In>>(call.where, policies::length(first, last), init, op, term, call);
}

template <class Call, class In, class Other, class T, class Op, class Function, class = input<In>, class = input<Other>,
          class = foldable<T, std::invoke_result_t<Function&, reference_of<In>, reference_of<Other>>>>
T transform_reduce(const Call& call, In first, In last, Other other, const T& init, const Op& op,
                   const Function& function) {
  const auto term = [=, &function](auto i) -> T {
    return detail::call_own(function, FERRY_AT(first, i), FERRY_AT(other, i));
  };
  return detail::offer_fold<index_for<In>>(call.where, policies::length(first, last), init, op, term, call);
}

template <class Call, class In, class Other, class T>
auto transform_reduce(const Call& call, In first, In last, Other other, const T& init)
    -> decltype(policies::transform_reduce(call, first, last, other, init, std::plus<>(), std::multiplies<>())) {
  return policies::transform_reduce(call, first, last, other, init, std::plus<>(), std::multiplies<>());
}

template <class Call, class In, class T = std::decay_t<reference_of<In>>, class Op = std::plus<>, class = input<In>,
          class = foldable<T, reference_of<In>>>
T reduce(const Call& call, In first, In last, const T& init = T(), const Op& op = {}) {
  const auto term = [first](auto i) -> T { return FERRY_AT(first, i); };
  return detail::offer_fold<index_for<In>>(call.where, policies::length(first, last), init, op, term, call);
}

template <class Call, class In, class Predicate, class = input<In>>
distance_of<In> count_if(const Call& call, In first, In last, const Predicate& predicate) {
  const auto term = [test = policies::test_of(first, predicate)](auto i) { return std::int64_t{test(i)}; };
  return static_cast<distance_of<In>>(detail::offer_fold<index_for<In>>(call.where, policies::length(first, last),
                                                                        std::int64_t{0}, std::plus<>(), term, call));
}

template <class Call, class In, class T, class = input<In>>
distance_of<In> count(const Call& call, In first, In last, const T& value) {
  return policies::count_if(call, first, last, policies::equals(value));
}

template <class Call, class In, class Predicate, class = input<In>>
bool all_of(const Call& call, In first, In last, const Predicate& predicate) {
  return holds_for_all<In>(call, policies::length(first, last), policies::test_of(first, predicate));
}

template <class Call, class In, class Predicate, class = input<In>>
bool none_of(const Call& call, In first, In last, const Predicate& predicate) {
  return holds_for_all<In>(call, policies::length(first, last), policies::negated(policies::test_of(first, predicate)));
}

template <class Call, class In, class Predicate, class = input<In>>
bool any_of(const Call& call, In first, In last, const Predicate& predicate) {
  return holds_for_all<In>(call, policies::length(first, last), policies::negated(policies::test_of(first, predicate)),
                           true);
}

template <class Call, class In, class Other, class Predicate = std::equal_to<>, class = input<In>, class = input<Other>,
          class = std::enable_if_t<!std::is_same_v<Other, Predicate>>>
bool equal(const Call& call, In first, In last, Other other, const Predicate& predicate = {}) {
  return holds_for_all<In>(call, policies::length(first, last), policies::test_of(first, other, predicate));
}

template <class Call, class In, class Other, class Predicate = std::equal_to<>, class = input<In>, class = input<Other>>
bool equal(const Call& call, In first, In last, Other other, Other end, const Predicate& predicate = {}) {
  return policies::length(first, last) == policies::length(other, end) &&
         policies::equal(call, first, last, other, predicate);
}

/// For a test of each element but the last with the one after it.
template <class In, class Predicate>
auto test_of_next(In first, const Predicate& predicate) {
  return [=](auto i) {
    return static_cast<bool>(detail::call_own(predicate, FERRY_AT(first, i), FERRY_AT(first, i + 1)));
  };
}

template <class Compare>
auto swapped(const Compare& compare) {
  return [compare](auto&& left, auto&& right) { return static_cast<bool>(detail::call_own(compare, right, left)); };
}

template <class Call, class In, class Compare = std::less<>, class = input<In>>
bool is_sorted(const Call& call, In first, In last, const Compare& compare = {}) {
  return holds_for_all<In>(call, policies::length(first, last) - 1,
                           policies::negated(policies::test_of_next(first, policies::swapped(compare))));
}

template <class Call, class In, class Predicate, class = input<In>>
bool is_partitioned(const Call& call, In first, In last, const Predicate& predicate) {
  return holds_for_all<In>(call, policies::length(first, last) - 1,
                           [test = policies::test_of(first, predicate)](auto i) { return test(i) || !test(i + 1); });
}

// Searches.

template <class Call, class In, class Test>
In find_where(const Call& call, In first, In last, const Test& test) {
  return policies::after(first, first_index<In>(call.where, policies::length(first, last), test,
                                                [&] { return policies::length(first, call()); }));
}

template <class Call, class In, class Predicate, class = input<In>>
In find_if(const Call& call, In first, In last, const Predicate& predicate) {
  return policies::find_where(call, first, last, policies::test_of(first, predicate));
}

template <class Call, class In, class Predicate, class = input<In>>
In find_if_not(const Call& call, In first, In last, const Predicate& predicate) {
  return policies::find_where(call, first, last, policies::negated(policies::test_of(first, predicate)));
}

template <class Call, class In, class T, class = input<In>>
In find(const Call& call, In first, In last, const T& value) {
  return policies::find_if(call, first, last, policies::equals(value));
}

template <class Call, class In, class Predicate = std::equal_to<>, class = input<In>>
In adjacent_find(const Call& call, In first, In last, const Predicate& predicate = {}) {
  const auto test = [next = policies::test_of_next(first, predicate), end = policies::length(first, last) - 1](auto i) {
    return i < end && next(i);
  };
  return policies::find_where(call, first, last, test);
}

template <class Call, class In, class Compare = std::less<>, class = input<In>>
In is_sorted_until(const Call& call, In first, In last, const Compare& compare = {}) {
  const auto test = [next = policies::test_of_next(first, policies::swapped(compare))](auto i) {
    return i > 0 && next(i - 1);
  };
  return policies::find_where(call, first, last, test);
}

/// Whether an element is greater than its parent in a heap.
template <class In, class Compare>
auto test_of_parent(In first, const Compare& compare) {
  return [=](auto i) { return i > 0 && detail::call_own(compare, FERRY_AT(first, (i - 1) / 2), FERRY_AT(first, i)); };
}

template <class Call, class In, class Compare = std::less<>, class = input<In>>
In is_heap_until(const Call& call, In first, In last, const Compare& compare = {}) {
  return policies::find_where(call, first, last, policies::test_of_parent(first, compare));
}

template <class Call, class In, class Compare = std::less<>, class = input<In>>
bool is_heap(const Call& call, In first, In last, const Compare& compare = {}) {
  return holds_for_all<In>(call, policies::length(first, last),
                           policies::negated(policies::test_of_parent(first, compare)));
}

template <class Call, class In, class Other, class Predicate = std::equal_to<>, class = input<In>, class = input<Other>>
In find_first_of(const Call& call, In first, In last, Other other, Other end, const Predicate& predicate = {}) {
  return policies::find_where(call, first, last, [=, choices = policies::length(other, end)](auto i) {
    for (std::int64_t k = 0; k < choices; ++k) {
      if (detail::call_own(predicate, FERRY_AT(first, i), FERRY_AT(other, k))) return true;
    }
    return false;
  });
}

/// Whether all of the other range stands at an index.
template <class In, class Other, class Predicate>
auto test_of_match(In first, In last, Other other, Other end, const Predicate& predicate) {
  const std::int64_t wanted = policies::length(other, end);
  return [=, last_start = policies::length(first, last) - wanted](auto i) {
    if (i > last_start) return false;
    for (std::int64_t k = 0; k < wanted; ++k) {
      if (!detail::call_own(predicate, FERRY_AT(first, i + k), FERRY_AT(other, k))) return false;
    }
    return true;
  };
}

template <class Call, class In, class Other, class Predicate = std::equal_to<>, class = input<In>, class = input<Other>>
In search(const Call& call, In first, In last, Other other, Other end, const Predicate& predicate = {}) {
  return policies::find_where(call, first, last, policies::test_of_match(first, last, other, end, predicate));
}

template <class Call, class In, class Other, class Predicate = std::equal_to<>, class = input<In>, class = input<Other>>
In find_end(const Call& call, In first, In last, Other other, Other end, const Predicate& predicate = {}) {
  if (policies::length(other, end) == 0) return last;
  const std::int64_t count = policies::length(first, last);
  const auto mirrored = [count](std::int64_t i) { return i == count ? count : count - 1 - i; };
  const auto test = [count, matches = policies::test_of_match(first, last, other, end, predicate)](auto i) {
    return matches(count - 1 - i);
  };
  const auto as_written = [&] { return mirrored(policies::length(first, call())); };
  return policies::after(first, mirrored(first_index<In>(call.where, count, test, as_written)));
}

template <class Call, class In, class Size, class T, class Predicate = std::equal_to<>, class = input<In>>
In search_n(const Call& call, In first, In last, Size size, const T& value, const Predicate& predicate = {}) {
  const auto wanted = static_cast<std::int64_t>(size);
  if (wanted <= 0) return first;
  const auto matches = [first, &predicate, own = policies::kept(value)](std::int64_t i) {
    return static_cast<bool>(detail::call_own(predicate, FERRY_AT(first, i), own()));
  };
  return policies::find_where(call, first, last, [=, last_start = policies::length(first, last) - wanted](auto i) {
    // Only the start of a run walks along it, which keeps the work linear.
    if (i > last_start || (i > 0 && matches(i - 1))) return false;
    for (std::int64_t k = 0; k < wanted; ++k) {
      if (!matches(i + k)) return false;
    }
    return true;
  });
}

template <class Call, class In, class Other, class Compare = std::less<>, class = input<In>, class = input<Other>>
bool lexicographical_compare(const Call& call, In first, In last, Other other, Other end, const Compare& compare = {}) {
  // A difference is twice its index, plus one if it says no. So the least is the first, and the lengths come last.
  const std::int64_t count = std::min(policies::length(first, last), policies::length(other, end));
  const std::int64_t by_length = 2 * count + (count < policies::length(other, end) ? 0 : 1);
  const auto difference = [by_length, is_less = policies::test_of(first, other, compare),
                           is_greater = policies::test_of(other, first, compare)](auto i) {
    if (is_less(i)) return 2 * std::int64_t{i};
    return is_greater(i) ? 2 * std::int64_t{i} + 1 : by_length;
  };
  const auto as_written = [&] { return std::int64_t{call() ? 0 : 1}; };
  return detail::offer_fold<index_for<In>>(call.where, count, by_length, least(), difference, as_written) % 2 == 0;
}

template <class Call, class In, class Other, class Predicate>
std::pair<In, Other> first_mismatch(const Call& call, In first, Other other, std::int64_t count,
                                    const Predicate& predicate) {
  const std::int64_t found =
      first_index<In>(call.where, count, policies::negated(policies::test_of(first, other, predicate)),
                      [&] { return policies::length(first, call().first); });
  return {policies::after(first, found), policies::after(other, found)};
}

template <class Call, class In, class Other, class Predicate = std::equal_to<>, class = input<In>, class = input<Other>,
          class = std::enable_if_t<!std::is_same_v<Other, Predicate>>>
std::pair<In, Other> mismatch(const Call& call, In first, In last, Other other, const Predicate& predicate = {}) {
  return policies::first_mismatch(call, first, other, policies::length(first, last), predicate);
}

template <class Call, class In, class Other, class Predicate = std::equal_to<>, class = input<In>, class = input<Other>>
std::pair<In, Other> mismatch(const Call& call, In first, In last, Other other, Other end,
                              const Predicate& predicate = {}) {
  return policies::first_mismatch(call, first, other,
                                  std::min(policies::length(first, last), policies::length(other, end)), predicate);
}

}  // namespace ferry::detail::policies

#undef FERRY_AT

// NOLINTBEGIN(bugprone-std-namespace-modification,cert-dcl58-cpp,performance-unnecessary-value-param)
namespace std {

FERRY_OVERLOAD_RANGE_1(for_each)
FERRY_OVERLOAD_COUNTED_1(for_each_n)
FERRY_OVERLOAD_RANGE_2(transform)
FERRY_OVERLOAD_RANGE_3(transform)
FERRY_OVERLOAD_RANGE_1(copy)
FERRY_OVERLOAD_COUNTED_1(copy_n)
FERRY_OVERLOAD_RANGE_1(move)
FERRY_OVERLOAD_RANGE_1(reverse_copy)
FERRY_OVERLOAD(rotate_copy, (class In, class Out), (In first, In middle, In last, Out out), (first, middle, last, out))
FERRY_OVERLOAD_RANGE_VALUE(fill)
FERRY_OVERLOAD_COUNTED_VALUE(fill_n)
FERRY_OVERLOAD_RANGE_1(generate)
FERRY_OVERLOAD_COUNTED_1(generate_n)
FERRY_OVERLOAD(replace, (class In, class T), (In first, In last, const T& old, const T& value),
               (first, last, old, value))
FERRY_OVERLOAD(replace_if, (class In, class A, class T), (In first, In last, A a, const T& value),
               (first, last, a, value))
FERRY_OVERLOAD(replace_copy, (class In, class Out, class T), (In first, In last, Out out, const T& old, const T& value),
               (first, last, out, old, value))
FERRY_OVERLOAD(replace_copy_if, (class In, class Out, class A, class T),
               (In first, In last, Out out, A a, const T& value), (first, last, out, a, value))
FERRY_OVERLOAD_RANGE_1(swap_ranges)
FERRY_OVERLOAD_RANGE(reverse)
FERRY_OVERLOAD_RANGE_1(adjacent_difference)
FERRY_OVERLOAD_RANGE_2(adjacent_difference)

FERRY_OVERLOAD_RANGE(reduce)
FERRY_OVERLOAD_RANGE_1(reduce)
FERRY_OVERLOAD_RANGE_2(reduce)
FERRY_OVERLOAD_RANGE_2(transform_reduce)
FERRY_OVERLOAD_RANGE_3(transform_reduce)
FERRY_OVERLOAD_RANGE_4(transform_reduce)
FERRY_OVERLOAD_RANGE_VALUE(count)
FERRY_OVERLOAD_RANGE_1(count_if)
FERRY_OVERLOAD_RANGE_1(all_of)
FERRY_OVERLOAD_RANGE_1(any_of)
FERRY_OVERLOAD_RANGE_1(none_of)
FERRY_OVERLOAD_RANGE_1(equal)
FERRY_OVERLOAD_RANGE_2(equal)
FERRY_OVERLOAD_TWO_RANGES(equal)
FERRY_OVERLOAD_RANGE(is_sorted)
FERRY_OVERLOAD_RANGE_1(is_sorted)
FERRY_OVERLOAD_RANGE_1(is_partitioned)

FERRY_OVERLOAD_RANGE_VALUE(find)
FERRY_OVERLOAD_RANGE_1(find_if)
FERRY_OVERLOAD_RANGE_1(find_if_not)
FERRY_OVERLOAD_RANGE(adjacent_find)
FERRY_OVERLOAD_RANGE_1(adjacent_find)
FERRY_OVERLOAD_RANGE(is_sorted_until)
FERRY_OVERLOAD_RANGE_1(is_sorted_until)
FERRY_OVERLOAD_RANGE(is_heap_until)
FERRY_OVERLOAD_RANGE_1(is_heap_until)
FERRY_OVERLOAD_RANGE(is_heap)
FERRY_OVERLOAD_RANGE_1(is_heap)
FERRY_OVERLOAD_TWO_RANGES(find_first_of)
FERRY_OVERLOAD_TWO_RANGES(search)
FERRY_OVERLOAD_TWO_RANGES(find_end)
FERRY_OVERLOAD(search_n, (class In, class Size, class T), (In first, In last, Size size, const T& value),
               (first, last, size, value))
FERRY_OVERLOAD(search_n, (class In, class Size, class T, class A), (In first, In last, Size size, const T& value, A a),
               (first, last, size, value, a))
FERRY_OVERLOAD_TWO_RANGES(lexicographical_compare)
FERRY_OVERLOAD_RANGE_1(mismatch)
FERRY_OVERLOAD_RANGE_2(mismatch)
FERRY_OVERLOAD_TWO_RANGES(mismatch)

}  // namespace std
// NOLINTEND(bugprone-std-namespace-modification,cert-dcl58-cpp,performance-unnecessary-value-param)
