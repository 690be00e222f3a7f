#pragma once

// Algorithms that move elements to other places, whatever their values are.

#include <ferry/detail/scan.hpp>

namespace ferry {
namespace detail {
inline namespace FERRY_FLAVOR {

/// `Part` are added to the parts of the job, by which an offered algorithm marks it as such.
template <class... Part, class In, class Out>
void rotate_into(const char* algorithm, In& in, std::int64_t shift, Out& out) {
  job<parts_of<In>, parts_of<Out>, Part...> job(algorithm, in, out);
  const std::int64_t count = length_of(in);
  const std::int64_t rest = count - shift;
  const auto from = job.read(in, count);
  const auto to = job.write(out, count);
  each(job, count, [&](auto i) { to.put(i, from[choose(i < rest, i + shift, i - rest)]); });
  job.finish();
}

}  // namespace FERRY_FLAVOR
}  // namespace detail

inline namespace FERRY_FLAVOR {

/// Between stored elements of one type, it copies bytes, and the two may be on different devices.
template <detail::any_range In, detail::range_or_iterator Out>
auto copy(In&& in, Out&& out) {
  detail::copy_into("copy", in, out);
  return detail::start_of(out) + detail::length_of(in);
}
FERRY_TAKES_ITERATORS(copy)

template <detail::range_or_iterator In, detail::range_or_iterator Out>
auto copy_n(In&& in, std::int64_t count, Out&& out) {
  return ferry::copy(detail::first_n("copy_n", in, count), out);
}

template <detail::any_range Range, detail::range_or_iterator Other>
auto swap_ranges(Range&& range, Other&& other) {
  detail::job<detail::parts_of<Range>, detail::parts_of<Other>> job("swap_ranges", range, other);
  const std::int64_t count = detail::length_of(range);
  const auto left = job.update(range, count);
  const auto right = job.update(other, count);
  detail::each(job, count, [&](auto i) {
    const auto held = left[i];
    left.put(i, right[i]);
    right.put(i, held);
  });
  job.finish();
  return detail::start_of(other) + count;
}
FERRY_TAKES_ITERATORS(swap_ranges)

template <detail::any_range Range>
void reverse(Range&& range) {
  detail::job<detail::parts_of<Range>> job("reverse", range);
  const std::int64_t count = detail::length_of(range);
  const auto elements = job.update(range, count);
  detail::each(job, count / 2, [&](auto i) {
    const auto mirrored = count - 1 - i;
    const auto early = elements[i];
    elements.put(i, elements[mirrored]);
    elements.put(mirrored, early);
  });
  job.finish();
}
FERRY_TAKES_ITERATORS(reverse)

template <detail::any_range In, detail::range_or_iterator Out>
auto reverse_copy(In&& in, Out&& out) {
  const std::int64_t count = detail::checked_length("reverse_copy", in);
  const auto last = std::make_reverse_iterator(detail::start_of(in) + count);
  return detail::map_into("reverse_copy", count, out, std::identity(), last);
}
FERRY_TAKES_ITERATORS(reverse_copy)

/// Returns where the first element has gone.
template <detail::any_range Range>
auto rotate(Range&& range, const detail::iterator_of<Range>& middle) {
  const std::int64_t shift = detail::offset_in("rotate", range, middle);
  detail::rotate_into("rotate", range, shift, range);
  return detail::start_of(range) + (detail::length_of(range) - shift);
}
FERRY_TAKES_MIDDLE(rotate)

template <detail::any_range In, detail::range_or_iterator Out>
auto rotate_copy(In&& in, const detail::iterator_of<In>& middle, Out&& out) {
  detail::rotate_into("rotate_copy", in, detail::offset_in("rotate_copy", in, middle), out);
  return detail::start_of(out) + detail::length_of(in);
}
FERRY_TAKES_MIDDLE(rotate_copy)

/// `out[i] = in[map[i]]`. The indices are checked first.
template <detail::any_range Map, detail::range_or_iterator In, detail::range_or_iterator Out>
auto gather(Map&& map, In&& in, Out&& out) {
  static_assert(std::is_integral_v<detail::element_of<Map>>,
                "ferry: gather takes the map of integers first, then the input");
  detail::job<detail::parts_of<Map>, detail::parts_of<In>, detail::parts_of<Out>> job("gather", map, in, out);
  const std::int64_t count = detail::length_of(map);
  const auto indices = job.read(map, count, true);
  const auto start = detail::start_of(in);
  const auto from = job.read(start, detail::footprint_of(job, indices, count, detail::sequence_of(in), detail::always));
  const auto to = job.write(out, count);
  detail::each(job, count, [&](auto i) { to.put(i, from[detail::cast<std::int64_t>(indices[i])]); });
  job.finish();
  return detail::start_of(out) + count;
}
FERRY_TAKES_ITERATORS(gather)

/// `out[map[i]] = in[i]`. The indices are checked first, and should all differ.
template <detail::any_range In, detail::range_or_iterator Map, detail::range_or_iterator Out>
void scatter(In&& in, Map&& map, Out&& out) {
  static_assert(std::is_integral_v<detail::element_of<Map>>,
                "ferry: scatter takes the input first, then the map of integers");
  detail::job<detail::parts_of<In>, detail::parts_of<Map>, detail::parts_of<Out>> job("scatter", in, map, out);
  const std::int64_t count = detail::length_of(in);
  const auto from = job.read(in, count);
  const auto indices = job.read(map, count);
  const auto to = job.update(out, detail::footprint_of(job, indices, count, detail::sequence_of(out), detail::always));
  detail::each(job, count, [&](auto i) { to.put(detail::cast<std::int64_t>(indices[i]), from[i]); });
  job.finish();
}
FERRY_TAKES_ITERATORS(scatter)

/// As gather(), where the stencil's element passes. Only those indices are checked.
template <detail::any_range Map, detail::range_after<Map> Stencil, detail::range_or_iterator In,
          detail::range_or_iterator Out, class Predicate = std::identity>
  requires(!detail::range_or_iterator<Predicate>)
auto gather_if(Map&& map, Stencil&& stencil, In&& in, Out&& out, const Predicate& predicate = {}) {
  static_assert(std::is_integral_v<detail::element_of<Map>>, "ferry: gather_if takes the map of integers first");
  const auto& test = detail::apart_from<Out>(predicate);
  detail::job<detail::parts_of<Map>, detail::parts_of<Stencil>, detail::parts_of<In>, detail::parts_of<Out>, Predicate>
      job("gather_if", map, stencil, in, out);
  const std::int64_t count = detail::length_of(map);
  const auto indices = job.read(map, count, true);
  const auto tested = job.read(stencil, count, true);
  const auto start = detail::start_of(in);
  const auto move = [&](const auto& passes) {
    const auto from = job.read(start, detail::footprint_of(job, indices, count, detail::sequence_of(in), passes));
    const auto to = job.update(out, count);
    detail::each(job, count, [&](auto i) {
      detail::when(passes(i), [&] { to.put(i, from[detail::cast<std::int64_t>(indices[i])]); });
    });
  };
  detail::with_steady_answers(job, count, [&](auto i) { return detail::holds(test, tested[i]); }, move);
  job.finish();
  return detail::start_of(out) + count;
}
FERRY_TAKES_ITERATORS(gather_if)

/// As scatter(), where the stencil's element passes. Only those indices are checked.
template <detail::any_range In, detail::range_after<In> Map, detail::range_or_iterator Stencil,
          detail::range_or_iterator Out, class Predicate = std::identity>
  requires(!detail::range_or_iterator<Predicate>)
void scatter_if(In&& in, Map&& map, Stencil&& stencil, Out&& out, const Predicate& predicate = {}) {
  static_assert(std::is_integral_v<detail::element_of<Map>>,
                "ferry: scatter_if takes the input first, then the map of integers");
  const auto& test = detail::apart_from<Out>(predicate);
  detail::job<detail::parts_of<In>, detail::parts_of<Map>, detail::parts_of<Stencil>, detail::parts_of<Out>, Predicate>
      job("scatter_if", in, map, stencil, out);
  const std::int64_t count = detail::length_of(in);
  const auto from = job.read(in, count);
  const auto indices = job.read(map, count);
  const auto tested = job.read(stencil, count);
  const auto move = [&](const auto& passes) {
    const auto to = job.update(out, detail::footprint_of(job, indices, count, detail::sequence_of(out), passes));
    detail::each(job, count, [&](auto i) {
      detail::when(passes(i), [&] { to.put(detail::cast<std::int64_t>(indices[i]), from[i]); });
    });
  };
  detail::with_steady_answers(job, count, [&](auto i) { return detail::holds(test, tested[i]); }, move);
  job.finish();
}
FERRY_TAKES_ITERATORS(scatter_if)

}  // namespace FERRY_FLAVOR
}  // namespace ferry
