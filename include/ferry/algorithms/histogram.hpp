#pragma once

// Counts of elements by bin. `counts` is a range with one element for each bin. What falls in none is left out.

#include <algorithm>
#include <cmath>
#include <ferry/detail/each_and_fold.hpp>
#include <ferry/error.hpp>
#include <limits>

namespace ferry {
namespace detail {
inline namespace FERRY_FLAVOR {

/// `make_bin_of(job)` gives a function from an element to an int64. `Part` are as a job's.
template <class... Part, class In, class Counts, class MakeBinOf>
void count_bins(In& in, Counts& counts, const MakeBinOf& make_bin_of) {
  job<parts_of<In>, parts_of<Counts>, Part...> job("histogram", in, counts);
  const std::int64_t count = length_of(in);
  const std::int64_t bins = length_of(counts);
  if (count > static_cast<long double>(std::numeric_limits<element_of<Counts>>::max()))
    job.refuse("the type of the counts cannot hold the number of elements; use a wider one");
  const auto from = job.read(in, count);
  const auto bin_of = make_bin_of(job);
  const auto to = job.write(counts, bins);
  if (bins == 0) return;

  // Several tables keep threads from meeting on one word, and each count within 32 bits. A GPU's neighbours run at
  // the same time, and a CPU's do not.
  const auto tables = static_cast<std::int64_t>(std::bit_ceil(static_cast<std::uint64_t>(
      std::max(std::clamp<std::int64_t>(std::min<std::int64_t>(count, 1 << 18) / bins, 1, 256), (count >> 31) + 1))));
  const auto cpu_shift = static_cast<int>(std::bit_width(static_cast<std::uint64_t>(count / tables)));
  const int device_shift = job.may_use_gpu() ? 0 : cpu_shift;
  const cells<std::uint32_t> tallies(job.make_counters(tables * bins));
  each(job, count, [&](auto i) {
    const int shift = is_traced<decltype(i)> || on_device() ? device_shift : cpu_shift;
    const auto bin = bin_of(from[i]);
    when(bin >= fixed<0> && bin < bins, [&] { tallies.add_one(((i >> shift) & (tables - 1)) * bins + bin); });
  });
  each(job, bins, [&](auto bin) {
    auto total = variable(bin, fixed<std::int64_t{0}>);
    auto at = variable(bin, bin);
    repeat_while([&] { return at < tables * bins; },
                 [&] {
                   set(total, total + tallies[at]);
                   set(at, at + bins);
                 });
    to.put(bin, total);
  });
  job.finish();
}

/// The last bin whose edge is at most `x`. It walks there from `guess`, which rounding may have put a little off.
template <class Edges, class X, class Guess>
auto bin_among(const Edges& edges, std::int64_t bins, const X& x, const Guess& guess) {
  using real = untraced<Guess>;
  const auto near = cast<std::int64_t>(choose(guess < static_cast<real>(2 * bins), guess, real{0}));
  auto bin = variable(near, choose(near < bins, near, bins - 1));
  repeat_while([&] { return bin > fixed<0> && x < edges[bin]; }, [&] { set(bin, bin - fixed<1>); });
  repeat_while([&] { return bin < bins - 1 && x >= edges[bin + fixed<1>]; }, [&] { set(bin, bin + fixed<1>); });
  return bin;
}

/// The values of T within [low, high]. If there are none, the first is the greater.
template <std::integral T>
both<T, T> clamped_to(any_integer low, any_integer high) {
  low = std::max<any_integer>(low, std::numeric_limits<T>::min());
  high = std::min<any_integer>(high, std::numeric_limits<T>::max());
  return low <= high ? both<T, T>{static_cast<T>(low), static_cast<T>(high)} : both<T, T>{1, 0};
}

}  // namespace FERRY_FLAVOR
}  // namespace detail

inline namespace FERRY_FLAVOR {

/// `bin_of(element)` gives the number of its bin.
template <detail::any_range In, detail::any_range Counts, class BinOf = std::identity>
void histogram(In&& in, Counts&& counts, const BinOf& bin_of = {}) {
  static_assert(std::is_integral_v<decltype(detail::call(bin_of, std::declval<const detail::element_of<In>&>()))>,
                "ferry: a bin's number is an integer; give histogram a function for it, or the low and high ends");
  detail::count_bins<BinOf>(in, counts, [&](auto& /*job*/) {
    return [&](const auto& element) { return detail::cast<std::int64_t>(detail::call(bin_of, element)); };
  });
}

/// Bins of equal width over [low, high], with the edges of numpy.histogram. Only the last bin has its upper edge.
template <detail::any_range In, detail::any_range Counts, detail::device_number Low, detail::device_number High>
void histogram(In&& in, Counts&& counts, Low low, High high) {
  using detail::cast;
  using T = detail::element_of<In>;
  using common = std::common_type_t<T, Low, High>;
  // NumPy compares integers as doubles. Short ones meet the edges' ceilings instead, so a device needs no doubles.
  using edge =
      std::conditional_t<std::is_floating_point_v<T>, T,
                         std::conditional_t<std::is_integral_v<common> && sizeof(common) < 8, std::int64_t, double>>;
  using real = std::conditional_t<std::is_integral_v<edge>, float, edge>;
  const auto first = static_cast<edge>(low);
  const auto last = static_cast<edge>(high);
  const std::int64_t bins = detail::length_of(counts);
  if (!(static_cast<double>(low) < static_cast<double>(high)) || !(last - first <= std::numeric_limits<edge>::max()))
    throw argument_error("ferry::histogram: the ends are not a finite range; give the low one, then a higher one");
  std::vector<edge> edges;
  edges.reserve(bins + 1);
  for (const double each : detail::equal_bin_edges(static_cast<double>(low), static_cast<double>(high), bins))
    edges.push_back(static_cast<edge>(std::is_integral_v<edge> ? std::ceil(each) : each));
  const real scale = static_cast<real>(bins) / static_cast<real>(last - first);
  const auto is_inside = [&] {
    if constexpr (std::is_integral_v<T> && std::is_integral_v<common> && sizeof(T) == 8) {
      return [ends = detail::clamped_to<T>(low, high)](const auto& x) { return x >= ends.first && x <= ends.second; };
    } else {
      return [=](const auto& x) { return cast<edge>(x) >= first && cast<edge>(x) <= last; };
    }
  }();
  detail::count_bins<edge>(in, counts, [&](auto& job) {
    return [&, table = job.read(edges, bins + 1)](const auto& element) {
      const auto is_counted = is_inside(element);
      const auto x = detail::choose(is_counted, cast<edge>(element), first);
      return detail::choose(is_counted, detail::bin_among(table, bins, x, cast<real>(x - first) * scale),
                            std::int64_t{-1});
    };
  });
}
FERRY_TAKES_ITERATORS(histogram)

}  // namespace FERRY_FLAVOR
}  // namespace ferry
