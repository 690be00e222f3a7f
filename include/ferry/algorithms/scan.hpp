#pragma once

// Running folds, whole or for each run of equal keys. `op` must be associative, and need not commute.

#include <ferry/detail/scan.hpp>
#include <utility>

namespace ferry {
namespace detail {
inline namespace FERRY_FLAVOR {

template <class Keys, class Equal, class Index>
auto starts_run(const Keys& keys, const Equal& equal, const Index& i) {
  const auto is_same = holds(equal, keys[previous(i)], keys[i]);
  return !is_same || i == fixed<0>;
}

/// `result(op, i, scanned)` gives each output, from an `op` that takes what was scanned. Without keys, `Keys` is the
/// input again and `Equal` is `nothing`.
template <class T, bool NeedsBefore, class Keys, class In, class Out, class Equal, class Op, class Result>
// NOLINTNEXTLINE(misc-unused-parameters): it misses the arguments of a dependent constructor
auto scan_into(const char* algorithm, Keys& keys, In& in, Out& out, const Equal& given_equal, const Op& given_op,
               const Result& result) {
  constexpr bool has_keys = !std::is_same_v<Equal, nothing>;
  using partial = partial_of<Op, T, element_of<In>>;
  check_init<T, element_of<In>>();
  const auto& equal = apart_from<Out>(given_equal);
  const auto& own_op = apart_from<Out>(given_op);
  const auto& op = op_for<partial>(own_op);
  job<parts_of<Keys>, parts_of<In>, parts_of<Out>, T, Op, std::conditional_t<has_keys, Equal, T>> job(algorithm, keys,
                                                                                                      in, out);
  const std::int64_t count = length_of(keys);
  const auto starts = [&] {
    if constexpr (has_keys) {
      return [&equal, all = job.read(keys, count)](auto i) { return starts_run(all, equal, i); };
    } else {
      return [](auto /*index*/) { return nothing(); };
    }
  }();
  const auto from = job.read(in, count, true);
  const auto to = job.write(out, count);
  scan<scan_shape<std::conditional_t<has_keys, bool, nothing>, partial, nothing,
                  NeedsBefore ? stored::before_too : stored::after>>(
      job, count, [&](auto i) { return scan_input{starts(i), cast<partial>(from[i]), nothing()}; }, op,
      [&](auto i, const auto& scanned) { to.put(i, result(op, i, scanned)); }, {.may_stream = true});
  job.finish();
  return start_of(out) + count;
}

template <class T, class Op, class Partial>
auto after_init(const T& init, const Op& op, const Partial& partial) {
  return total_of<T>(detail::call(op, static_cast<untraced<Partial>>(init), partial));
}

/// `init` where nothing comes before. There a compiled `op` is not called, since its operand would be no value.
template <class T, class Op, class IsFirst, class Before>
auto from_init(const T& init, const Op& op, const IsFirst& is_first, const Before& before) {
  if constexpr (is_traced<IsFirst>) {
    return choose(is_first, init, after_init(init, op, before));
  } else {
    return is_first ? init : after_init(init, op, before);
  }
}

/// It refers to the function, which must outlive it.
template <class In, class Function>
auto terms_of(In& in, const Function& function) {
  const auto term = [&function](const auto& element) { return detail::call(function, element); };
  const transform_iterator first(start_of(in), made_of<Function>(term));
  return iterator_pair<std::remove_const_t<decltype(first)>>{first, first + length_of(in)};
}

}  // namespace FERRY_FLAVOR
}  // namespace detail

inline namespace FERRY_FLAVOR {

template <detail::any_range In, detail::range_or_iterator Out, class Op = std::plus<>>
  requires(!detail::range_or_iterator<Op>)
auto inclusive_scan(In&& in, Out&& out, const Op& op = {}) {
  return detail::scan_into<detail::element_of<In>, false>(
      "inclusive_scan", in, in, out, detail::nothing(), op,
      [](const auto& /*op*/, auto /*index*/, const auto& scanned) { return scanned.after; });
}

template <detail::any_range In, detail::range_or_iterator Out, class Op, class T>
  requires(!detail::range_or_iterator<Op>)
auto inclusive_scan(In&& in, Out&& out, const Op& op, const T& init) {
  return detail::scan_into<T, false>("inclusive_scan", in, in, out, detail::nothing(), op,
                                     [init](const auto& joins, auto /*index*/, const auto& scanned) {
                                       return detail::after_init(init, joins, scanned.after);
                                     });
}
FERRY_TAKES_ITERATORS(inclusive_scan)

template <detail::any_range In, detail::range_or_iterator Out, class T = detail::element_of<In>, class Op = std::plus<>>
  requires(!detail::range_or_iterator<T>)
auto exclusive_scan(In&& in, Out&& out, const T& init = T(), const Op& op = {}) {
  return detail::scan_into<T, true>("exclusive_scan", in, in, out, detail::nothing(), op,
                                    [init](const auto& joins, auto i, const auto& scanned) {
                                      return detail::from_init(init, joins, i == detail::fixed<0>, scanned.before);
                                    });
}
FERRY_TAKES_ITERATORS(exclusive_scan)

/// `init` may come last. The function may be called twice for an element.
template <detail::any_range In, detail::range_or_iterator Out, class Op, class Function, class... T>
  requires(!detail::range_or_iterator<Op> && sizeof...(T) <= 1)
auto transform_inclusive_scan(In&& in, Out&& out, const Op& op, const Function& function, const T&... init) {
  return ferry::inclusive_scan(detail::terms_of(in, detail::apart_from<Out>(function)), out, op, init...);
}
FERRY_TAKES_ITERATORS(transform_inclusive_scan)

template <detail::any_range In, detail::range_or_iterator Out, class T, class Op, class Function>
auto transform_exclusive_scan(In&& in, Out&& out, const T& init, const Op& op, const Function& function) {
  return ferry::exclusive_scan(detail::terms_of(in, detail::apart_from<Out>(function)), out, init, op);
}
FERRY_TAKES_ITERATORS(transform_exclusive_scan)

template <detail::any_range Keys, detail::range_or_iterator In, detail::range_or_iterator Out,
          class Equal = std::equal_to<>, class Op = std::plus<>>
  requires(!detail::range_or_iterator<Equal>)
auto inclusive_scan_by_key(Keys&& keys, In&& in, Out&& out, const Equal& equal = {}, const Op& op = {}) {
  return detail::scan_into<detail::element_of<In>, false>(
      "inclusive_scan_by_key", keys, in, out, equal, op,
      [](const auto& /*op*/, auto /*index*/, const auto& scanned) { return scanned.after; });
}
FERRY_TAKES_ITERATORS(inclusive_scan_by_key)

template <detail::any_range Keys, detail::range_or_iterator In, detail::range_or_iterator Out,
          class T = detail::element_of<In>, class Equal = std::equal_to<>, class Op = std::plus<>>
  requires(!detail::range_or_iterator<T>)
auto exclusive_scan_by_key(Keys&& keys, In&& in, Out&& out, const T& init = T(), const Equal& equal = {},
                           const Op& op = {}) {
  return detail::scan_into<T, true>("exclusive_scan_by_key", keys, in, out, equal, op,
                                    [init](const auto& joins, auto /*index*/, const auto& scanned) {
                                      return detail::from_init(init, joins, scanned.flag, scanned.before);
                                    });
}
FERRY_TAKES_ITERATORS(exclusive_scan_by_key)

/// For each run of equal keys: its first key, and the fold of its values. Returns the ends of both outputs.
template <detail::any_range Keys, detail::range_or_iterator In, detail::range_or_iterator KeysOut,
          detail::range_or_iterator Out, class Equal = std::equal_to<>, class Op = std::plus<>>
  requires(!detail::range_or_iterator<Equal>)
auto reduce_by_key(Keys&& keys, In&& in, KeysOut&& keys_out, Out&& out, const Equal& given_equal = {},
                   const Op& given_op = {}) {
  using detail::fixed;
  const auto& equal = detail::apart_from<KeysOut, Out>(given_equal);
  const auto& op = detail::apart_from<KeysOut, Out>(given_op);
  detail::job<detail::parts_of<Keys>, detail::parts_of<In>, detail::parts_of<KeysOut>, detail::parts_of<Out>, Equal, Op>
      job("reduce_by_key", keys, in, keys_out, out);
  const std::int64_t count = detail::length_of(keys);
  const auto keys_from = job.read(keys, count);
  const auto from = job.read(in, count);
  const auto keys_to = job.write_at_most(keys_out, count);
  const auto to = job.write_at_most(out, count);
  const std::int64_t last = count - 1;
  const auto fold_runs = [&](const auto& starts) {
    return detail::scan<
        detail::scan_shape<bool, detail::element_of<In>, detail::element_of<Keys>, detail::stored::flagged>>(
        job, count, [&](auto i) { return detail::scan_input{starts(i), from[i], keys_from[i]}; }, op,
        [&](auto i, const auto& scanned) {
          detail::when(scanned.flag, [&] {
            keys_to.put(scanned.flags_before, scanned.payload);
            detail::when(scanned.flags_before != fixed<0>,
                         [&] { to.put(scanned.flags_before - fixed<1>, scanned.before); });
          });
          detail::when(i == last, [&] {
            to.put(scanned.flags_before - detail::cast<std::int64_t>(!scanned.flag), scanned.after);
          });
        },
        {.counts = true});
  };
  const std::int64_t runs = job.finish(detail::with_steady_answers(
      job, count, [&](auto i) { return detail::starts_run(keys_from, equal, i); }, fold_runs));
  return std::pair(detail::start_of(keys_out) + runs, detail::start_of(out) + runs);
}
FERRY_TAKES_ITERATORS(reduce_by_key)

}  // namespace FERRY_FLAVOR
}  // namespace ferry
