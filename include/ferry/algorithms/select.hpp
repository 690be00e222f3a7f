#pragma once

// Algorithms that keep some of the elements, in their order.

#include <ferry/algorithms/scan.hpp>

namespace ferry {
namespace detail {
inline namespace FERRY_FLAVOR {

/// Calls `store(place, load(i))` for each i that `keeps`. Finishes the job, and returns how many there were.
template <class Payload, class Job, class Keeps, class Load, class Store>
std::int64_t pack(Job& job, std::int64_t count, const Keeps& keeps, const Load& load, const Store& store) {
  const auto select = [&](const auto& is_kept) {
    return scan<scan_shape<bool, nothing, Payload, stored::flagged>>(
        job, count, [&](auto i) { return scan_input{is_kept(i), nothing(), load(i)}; }, nothing(),
        [&](auto place, const auto& scanned) { when(scanned.flag, [&] { store(place, scanned.payload); }); },
        {.counts = true, .may_stream = job.may_leave_gaps()});
  };
  return job.finish(with_steady_answers(job, count, keeps, select));
}

/// `keeps(function, cells, i)` decides, from the stencil's cells if there is one, and otherwise from the input's.
template <class In, class Out, class Function, class Keeps, class... Stencil>
// NOLINTNEXTLINE(misc-unused-parameters): it misses the arguments of a dependent constructor
auto select_into(const char* algorithm, In& in, Out& out, const Function& given, const Keeps& keeps,
                 Stencil&... stencil) {
  const auto& function = apart_from<Out>(given);
  job<parts_of<In>, parts_of<Stencil>..., parts_of<Out>, Function> job(algorithm, in, stencil..., out);
  const std::int64_t count = length_of(in);
  const bool is_one_pass = job.scans_in_one_pass(sizeof(element_of<In>));
  const auto from = job.read(in, count, is_one_pass);
  const auto select = [&](const auto& tested, const auto&... /*unused*/) {
    const auto to = job.write_at_most(out, count);
    return pack<element_of<In>>(
        job, count, [&](auto i) { return keeps(function, tested, i); }, [&](auto i) { return from[i]; },
        [&](auto place, const auto& element) { to.put(place, element); });
  };
  return start_of(out) + select(job.read(stencil, count, is_one_pass)..., from);
}

inline constexpr auto where_it_holds = [](const auto& test, const auto& from, auto i) { return holds(test, from[i]); };
inline constexpr auto where_it_fails = [](const auto& test, const auto& from, auto i) { return !holds(test, from[i]); };

}  // namespace FERRY_FLAVOR
}  // namespace detail

inline namespace FERRY_FLAVOR {

template <detail::any_range In, detail::range_or_iterator Out, class Predicate>
auto copy_if(In&& in, Out&& out, const Predicate& predicate) {
  return detail::select_into("copy_if", in, out, predicate, detail::where_it_holds);
}

/// The predicate gets the stencil's elements, as in each algorithm that has one.
template <detail::any_range In, detail::range_after<In> Stencil, detail::range_or_iterator Out, class Predicate>
auto copy_if(In&& in, Stencil&& stencil, Out&& out, const Predicate& predicate) {
  return detail::select_into("copy_if", in, out, predicate, detail::where_it_holds, stencil);
}
FERRY_TAKES_ITERATORS(copy_if)

template <detail::any_range In, detail::range_or_iterator Out, class Predicate>
auto remove_copy_if(In&& in, Out&& out, const Predicate& predicate) {
  return detail::select_into("remove_copy_if", in, out, predicate, detail::where_it_fails);
}

template <detail::any_range In, detail::range_after<In> Stencil, detail::range_or_iterator Out, class Predicate>
auto remove_copy_if(In&& in, Stencil&& stencil, Out&& out, const Predicate& predicate) {
  return detail::select_into("remove_copy_if", in, out, predicate, detail::where_it_fails, stencil);
}
FERRY_TAKES_ITERATORS(remove_copy_if)

template <detail::any_range In, detail::range_or_iterator Out, class T = detail::element_of<In>>
auto remove_copy(In&& in, Out&& out, const T value) {
  return detail::select_into("remove_copy", in, out, detail::equality_with(value), detail::where_it_fails);
}
FERRY_TAKES_ITERATORS(remove_copy)

template <detail::any_range Range, class Predicate>
auto remove_if(Range&& range, const Predicate& predicate) {
  return detail::select_into("remove_if", range, range, predicate, detail::where_it_fails);
}

template <detail::any_range Range, detail::range_after<Range> Stencil, class Predicate>
auto remove_if(Range&& range, Stencil&& stencil, const Predicate& predicate) {
  return detail::select_into("remove_if", range, range, predicate, detail::where_it_fails, stencil);
}
FERRY_TAKES_ITERATORS(remove_if)

template <detail::any_range Range, class T = detail::element_of<Range>>
auto remove(Range&& range, const T value) {
  return detail::select_into("remove", range, range, detail::equality_with(value), detail::where_it_fails);
}
FERRY_TAKES_ITERATORS(remove)

template <detail::any_range In, detail::range_or_iterator Out, class Equal = std::equal_to<>>
  requires(!detail::range_or_iterator<Equal>)
auto unique_copy(In&& in, Out&& out, const Equal& equal = {}) {
  return detail::select_into("unique", in, out, equal, [](const auto& test, const auto& from, auto i) {
    return detail::starts_run(from, test, i);
  });
}
FERRY_TAKES_ITERATORS(unique_copy)

template <detail::any_range Range, class Equal = std::equal_to<>>
  requires(!detail::range_or_iterator<Equal>)
auto unique(Range&& range, const Equal& equal = {}) {
  return ferry::unique_copy(range, range, equal);
}
FERRY_TAKES_ITERATORS(unique)

/// How many runs of equal elements there are.
template <detail::any_range In, class Equal = std::equal_to<>>
  requires(!detail::range_or_iterator<Equal>)
std::ptrdiff_t unique_count(In&& in, const Equal& equal = {}) {
  detail::job<detail::parts_of<In>, Equal> job("unique_count", in);
  const std::int64_t count = detail::length_of(in);
  const auto from = job.read(in, count);
  return detail::count_where(job, count, [&](auto i) { return detail::starts_run(from, equal, i); });
}
FERRY_TAKES_ITERATORS(unique_count)

/// For each run of equal keys: its first key and value. Returns the ends of both outputs.
template <detail::any_range Keys, detail::range_or_iterator In, detail::range_or_iterator KeysOut,
          detail::range_or_iterator Out, class Equal = std::equal_to<>>
  requires(!detail::range_or_iterator<Equal>)
auto unique_by_key_copy(Keys&& keys, In&& in, KeysOut&& keys_out, Out&& out, const Equal& given = {}) {
  using pair = detail::both<detail::element_of<Keys>, detail::element_of<In>>;
  const auto& equal = detail::apart_from<KeysOut, Out>(given);
  detail::job<detail::parts_of<Keys>, detail::parts_of<In>, detail::parts_of<KeysOut>, detail::parts_of<Out>, Equal>
      job("unique_by_key", keys, in, keys_out, out);
  const std::int64_t count = detail::length_of(keys);
  const bool is_one_pass = job.scans_in_one_pass(sizeof(pair));
  const auto keys_from = job.read(keys, count, is_one_pass);
  const auto from = job.read(in, count, is_one_pass);
  const auto keys_to = job.write_at_most(keys_out, count);
  const auto to = job.write_at_most(out, count);
  const std::int64_t runs = detail::pack<pair>(
      job, count, [&](auto i) { return detail::starts_run(keys_from, equal, i); },
      [&](auto i) { return detail::both{keys_from[i], from[i]}; },
      [&](auto place, const auto& kept) {
        keys_to.put(place, kept.first);
        to.put(place, kept.second);
      });
  return std::pair(detail::start_of(keys_out) + runs, detail::start_of(out) + runs);
}
FERRY_TAKES_ITERATORS(unique_by_key_copy)

template <detail::any_range Keys, detail::range_or_iterator Values, class Equal = std::equal_to<>>
  requires(!detail::range_or_iterator<Equal>)
auto unique_by_key(Keys&& keys, Values&& values, const Equal& equal = {}) {
  return ferry::unique_by_key_copy(keys, values, keys, values, equal);
}
FERRY_TAKES_ITERATORS(unique_by_key)

}  // namespace FERRY_FLAVOR
}  // namespace ferry
