#include <bit>
#include <cmath>

#include <ferry/detail/job.hpp>
#include <ferry/nd/histogram.hpp>

#include "array/numerics/parts.hpp"
#include "array/numerics/scatter_fold.hpp"

namespace ferry::nd {
namespace {

/// Wide enough that a long run of additions, one at a time, loses nothing that matters.
dtype tally_type(dtype weights, const device& home) {
  if (weights < dtype::float32) return dtype::int64;
  return home.has_fp64() ? promote(weights, dtype::float64) : weights;
}

/// Several tables keep work-items from meeting on one word, and each count within 32 bits. It is a power of two.
std::int64_t tally_tables(std::int64_t count, std::int64_t bins, bool on_gpu) {
  const std::int64_t affordable = std::min<std::int64_t>(count / (on_gpu ? 16 : 64), 1 << 18) / bins;
  const std::int64_t tables = std::max(std::clamp<std::int64_t>(affordable, 1, on_gpu ? 1024 : 64), (count >> 31) + 1);
  return static_cast<std::int64_t>(std::bit_ceil(static_cast<std::uint64_t>(tables)));
}

void check_equal_bins(double low, double high, std::int64_t bins) {
  if (bins < 1) refuse("histogram", "it was asked for {} bins; give one or more", bins);
  if (!(low < high) || !std::isfinite(high - low))
    refuse("histogram", "{} to {} is not a finite range; give the low end, then a higher one", low, high);
  count_of({bins});
}

}  // namespace

array bin_count(operand numbers, std::int64_t bins, std::optional<operand> weights) {
  if (numbers.type() >= dtype::float32)
    refuse("bin_count", "the numbers of the bins are {}; give integers", to_string(numbers.type()));
  if (bins < 0) refuse("bin_count", "it was asked for {} bins; give zero or more", bins);
  if (weights && weights->shape() != numbers.shape()) {
    refuse("histogram", "the weights have the shape {}, and the elements {}; give a weight for each",
           to_string(weights->shape()), to_string(numbers.shape()));
  }
  const array bin = cast(std::move(numbers), dtype::int64);
  const device home = bin.device();
  const dtype type = weights ? weights->type() : dtype::int64;
  const array terms = weights ? cast(std::move(*weights), tally_type(type, home)) : full({}, std::uint32_t{1}, home);
  check_same_device("histogram", bin, terms);
  if (bins == 0 || bin.size() == 0) return full({bins}, scalar(0).to(type), home);

  const std::int64_t tables = tally_tables(bin.size(), bins, home.is_gpu());
  const auto shift = static_cast<int>(std::bit_width(static_cast<std::uint64_t>((bin.size() - 1) / tables)));
  // A GPU's neighbours run at the same time, and a CPU's do not.
  const array table = (iota(bin.shape(), home) >> (home.is_gpu() ? 0 : shift)) & (tables - 1);
  array tallies = full({tables, bins}, scalar(0).to(terms.type()), home);
  fold_at_places(fold::sum, tallies, where(bin >= 0 && bin < bins, table * bins + bin, -1), terms,
                 std::int64_t{1} << shift);
  return cast(reduce(fold::sum, cast(tallies, tally_type(type, home)), {0}), type);
}

array equal_bin_edges(double low, double high, std::int64_t bins, dtype type, const device& home) {
  check_equal_bins(low, high, bins);
  if (!is_real(type)) refuse("histogram", "edges cannot be {}; give float32 or float64", to_string(type));
  const std::vector<double> edges = detail::equal_bin_edges(low, high, bins);
  if (type == dtype::float64) return array::from_host(edges, {bins + 1}, home);
  return array::from_host(std::vector<float>(edges.begin(), edges.end()), {bins + 1}, home);
}

array bin_numbers(operand x, operand edges) {
  check_one_axis("histogram", "edges", edges.shape());
  check_not_complex("histogram", promote(x.type(), edges.type()));
  const array ends(std::move(edges));
  const array values(std::move(x));
  if (ends.size() < 2) return full(values.shape(), std::int64_t{-1}, values.device());
  return where(values <= ends.at(0, -1), minimum(search_sorted(ends, values, true) - 1, ends.size() - 2), -1);
}

array histogram(operand x, operand edges, std::optional<operand> weights) {
  const std::int64_t bins = std::max<std::int64_t>(count_of(edges.shape()) - 1, 0);
  return bin_count(bin_numbers(std::move(x), std::move(edges)), bins, std::move(weights));
}

array histogram(operand x, double low, double high, std::int64_t bins, std::optional<operand> weights) {
  check_not_complex("histogram", x.type());
  const array values = as_inexact(std::move(x));
  const array edges = equal_bin_edges(low, high, bins, values.type(), values.device());
  // A guess is at most one bin off, unless the bins are only a few roundings wide or the type cannot hold the scale.
  const bool is_single = values.type() == dtype::float32;
  const double width = (high - low) / static_cast<double>(bins);
  const double farthest = std::max(std::abs(low), std::abs(high));
  const double roomy = is_single ? 0x1p100 : 0x1p1000;
  if (width < farthest * (is_single ? 0x1p-19 : 0x1p-48) || width < 1 / roomy || farthest > roomy)
    return histogram(values, edges, std::move(weights));
  const array is_inside = values >= low && values <= high;
  const array guess = minimum(cast(where(is_inside, (values - low) * (1 / width), 0), dtype::int64), bins - 1);
  const array bin = guess - (values < elements_at(edges, guess)) + (values >= elements_at(edges, guess + 1));
  return bin_count(where(is_inside, minimum(bin, bins - 1), -1), bins, std::move(weights));
}

}  // namespace ferry::nd
