#pragma once

// Counts of elements by bin. `counts` is a range with one element for each bin. What falls in none is left out.

#include <algorithm>
#include <ferry/detail/each_and_fold.hpp>
#include <ferry/error.hpp>
#include <limits>

namespace ferry {
namespace detail {
inline namespace FERRY_FLAVOR {

/// `bin_of(element)` gives an int64. `Part` are as a job's.
template <class... Part, class In, class Counts, class BinOf>
void count_bins(In& in, Counts& counts, const BinOf& bin_of) {
  job<element_of<In>, element_of<Counts>, Part...> job("histogram", in, counts);
  const std::int64_t count = length_of(in);
  const std::int64_t bins = length_of(counts);
  if (count > static_cast<long double>(std::numeric_limits<element_of<Counts>>::max()))
    job.refuse("the type of the counts cannot hold the number of elements; use a wider one");
  const auto from = job.read(in, count);
  const auto to = job.write(counts, bins);
  if (bins == 0) return;

  // Several tables keep threads from meeting on one word, and each count within 32 bits. A GPU's neighbours run at
  // the same time, and a CPU's do not.
  const auto tables = static_cast<std::int64_t>(std::bit_ceil(static_cast<std::uint64_t>(
      std::max(std::clamp<std::int64_t>(std::min<std::int64_t>(count, 1 << 18) / bins, 1, 256), (count >> 31) + 1))));
  const auto cpu_shift = static_cast<int>(std::bit_width(static_cast<std::uint64_t>(count / tables)));
  const int device_shift = job.target() == nullptr || job.target()->is_gpu() ? 0 : cpu_shift;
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

}  // namespace FERRY_FLAVOR
}  // namespace detail

inline namespace FERRY_FLAVOR {

/// `bin_of(element)` gives the number of its bin.
template <detail::any_range In, detail::any_range Counts, class BinOf = std::identity>
void histogram(In&& in, Counts&& counts, const BinOf& bin_of = {}) {
  static_assert(std::is_integral_v<decltype(detail::call(bin_of, std::declval<const detail::element_of<In>&>()))>,
                "ferry: a bin's number is an integer; give histogram a function for it, or the low and high ends");
  detail::count_bins<BinOf>(
      in, counts, [&](const auto& element) { return detail::cast<std::int64_t>(detail::call(bin_of, element)); });
}

/// Bins of equal width over [low, high).
template <detail::any_range In, detail::any_range Counts, detail::device_number Low, detail::device_number High>
void histogram(In&& in, Counts&& counts, Low low, High high) {
  using detail::cast;
  using T = std::common_type_t<detail::element_of<In>, Low, High>;
  // Exact for integers of up to 32 bits.
  using wide =
      std::conditional_t<std::is_floating_point_v<T>, T, std::conditional_t<sizeof(T) == 8, double, std::int64_t>>;
  const auto first = static_cast<wide>(low);
  const auto end = static_cast<wide>(high);
  const std::int64_t bins = detail::length_of(counts);
  if (!(first < end) || !(end - first <= std::numeric_limits<wide>::max()))
    throw argument_error("ferry::histogram: the ends are not a finite range; give the low one, then a higher one");
  detail::count_bins<wide>(in, counts, [&](const auto& element) {
    const auto x = cast<wide>(element);
    const auto is_inside = x >= first && x < end;
    const auto offset = detail::choose(is_inside, x, first) - first;
    const auto bin = [&] {
      if constexpr (std::is_integral_v<wide>) {
        return cast<std::int64_t>(cast<std::uint64_t>(offset) * static_cast<std::uint64_t>(bins) /
                                  static_cast<std::uint64_t>(end - first));
      } else {
        // Dividing last puts a value on an edge in the bin above. The scale keeps the product finite.
        const wide scale = end - first > wide{0x1p64} ? wide{0x1p-64} : wide{1};
        return cast<std::int64_t>(offset * (static_cast<wide>(bins) * scale) / ((end - first) * scale));
      }
    }();
    return detail::choose(is_inside, detail::choose(bin < bins, bin, bins - 1), std::int64_t{-1});
  });
}
FERRY_TAKES_ITERATORS(histogram)

}  // namespace FERRY_FLAVOR
}  // namespace ferry
