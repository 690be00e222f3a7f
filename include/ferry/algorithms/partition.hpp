#pragma once

// Algorithms that put the elements that pass apart from those that fail. All of them keep the order of both.

#include <ferry/detail/scan.hpp>
#include <utility>

namespace ferry {
namespace detail {
inline namespace FERRY_FLAVOR {

/// It counts first, since nothing past the end of either output need be the program's. `make_store(passing)` then asks
/// the job for its outputs, and gives a function of an element, whether it passed, and its place among its kind.
/// The predicate gets the stencil's elements if there is one. Returns how many passed.
template <class Job, class In, class Predicate, class MakeStore, class... Stencil>
std::int64_t separate(Job& job, In& in, const Predicate& predicate, const MakeStore& make_store, Stencil&... stencil) {
  const std::int64_t count = length_of(in);
  const auto from = job.read(in, count);
  const auto move = [&](const auto& passes) {
    const std::int64_t passing = count_where(job, count, passes);
    const auto store = make_store(passing);
    scan<scan_shape<bool, nothing, element_of<In>>>(
        job, count, [&](auto i) { return scan_input{passes(i), nothing(), from[i]}; }, nothing(),
        [&](auto i, const auto& scanned) {
          store(scanned.payload, scanned.flag, choose(scanned.flag, scanned.flags_before, i - scanned.flags_before));
        });
    job.finish();
    return passing;
  };
  const auto ask = [&](const auto& tested, const auto&... /*unused*/) {
    return with_steady_answers(job, count, [&](auto i) { return holds(predicate, tested[i]); }, move);
  };
  return ask(job.read(stencil, count)..., from);
}

template <class Range, class Predicate, class... Stencil>
auto partition_in_place(Range& range, const Predicate& predicate, Stencil&... stencil) {
  job<parts_of<Range>, parts_of<Stencil>..., Predicate> job("partition", range, stencil...);
  const auto make_store = [&](std::int64_t passing) {
    return [passing, to = job.write(range, length_of(range))](const auto& element, const auto& has_passed,
                                                              const auto& place) {
      to.put(choose(has_passed, place, passing + place), element);
    };
  };
  return start_of(range) + separate(job, range, predicate, make_store, stencil...);
}

template <class In, class Passed, class Failed, class Predicate, class... Stencil>
auto partition_into(In& in, Passed& passed, Failed& failed, const Predicate& predicate, Stencil&... stencil) {
  job<parts_of<In>, parts_of<Stencil>..., parts_of<Passed>, parts_of<Failed>, Predicate> job(
      "partition_copy", in, stencil..., passed, failed);
  const auto make_store = [&](std::int64_t passing) {
    return [to_passed = job.write(passed, passing), to_failed = job.write(failed, length_of(in) - passing)](
               const auto& element, const auto& has_passed, const auto& place) {
      when(has_passed, [&] { to_passed.put(place, element); });
      when(!has_passed, [&] { to_failed.put(place, element); });
    };
  };
  const std::int64_t passing = separate(job, in, apart_from<Passed, Failed>(predicate), make_store, stencil...);
  return std::pair(start_of(passed) + passing, start_of(failed) + (length_of(in) - passing));
}

}  // namespace FERRY_FLAVOR
}  // namespace detail

inline namespace FERRY_FLAVOR {

/// Returns the start of those for which the predicate fails.
template <detail::any_range Range, class Predicate>
auto stable_partition(Range&& range, const Predicate& predicate) {
  return detail::partition_in_place(range, predicate);
}

template <detail::any_range Range, detail::range_after<Range> Stencil, class Predicate>
auto stable_partition(Range&& range, Stencil&& stencil, const Predicate& predicate) {
  return detail::partition_in_place(range, predicate, stencil);
}
FERRY_TAKES_ITERATORS(stable_partition)

template <detail::any_range Range, class Predicate>
auto partition(Range&& range, const Predicate& predicate) {
  return detail::partition_in_place(range, predicate);
}

template <detail::any_range Range, detail::range_after<Range> Stencil, class Predicate>
auto partition(Range&& range, Stencil&& stencil, const Predicate& predicate) {
  return detail::partition_in_place(range, predicate, stencil);
}
FERRY_TAKES_ITERATORS(partition)

/// Returns the ends of both outputs.
template <detail::any_range In, detail::range_or_iterator Passed, detail::range_or_iterator Failed, class Predicate>
auto stable_partition_copy(In&& in, Passed&& passed, Failed&& failed, const Predicate& predicate) {
  return detail::partition_into(in, passed, failed, predicate);
}

template <detail::any_range In, detail::range_after<In> Stencil, detail::range_or_iterator Passed,
          detail::range_or_iterator Failed, class Predicate>
auto stable_partition_copy(In&& in, Stencil&& stencil, Passed&& passed, Failed&& failed, const Predicate& predicate) {
  return detail::partition_into(in, passed, failed, predicate, stencil);
}
FERRY_TAKES_ITERATORS(stable_partition_copy)

template <detail::any_range In, detail::range_or_iterator Passed, detail::range_or_iterator Failed, class Predicate>
auto partition_copy(In&& in, Passed&& passed, Failed&& failed, const Predicate& predicate) {
  return detail::partition_into(in, passed, failed, predicate);
}

template <detail::any_range In, detail::range_after<In> Stencil, detail::range_or_iterator Passed,
          detail::range_or_iterator Failed, class Predicate>
auto partition_copy(In&& in, Stencil&& stencil, Passed&& passed, Failed&& failed, const Predicate& predicate) {
  return detail::partition_into(in, passed, failed, predicate, stencil);
}
FERRY_TAKES_ITERATORS(partition_copy)

}  // namespace FERRY_FLAVOR
}  // namespace ferry
