// A quantile lies between two neighbours of a sorted line. The host works out which, so a device needs no doubles.
#include <cmath>
#include <limits>
#include <numeric>

#include <ferry/nd/statistics.hpp>

#include "array/numerics/parts.hpp"

namespace ferry::nd {
namespace {

bool only_picks(quantile_method method) {
  using enum quantile_method;
  return method == inverted_cdf || method == closest_observation || method == lower || method == higher ||
         method == nearest;
}

/// Counted from zero among `count` sorted elements, and perhaps outside them.
double quantile_position(quantile_method method, double probability, double count) {
  const double share = count * probability;
  const double linear = (count - 1) * probability;
  const auto plotted = [&](double alpha, double beta) {
    return share + (alpha + probability * (1 - alpha - beta)) - 1;
  };
  switch (method) {
    case quantile_method::inverted_cdf: return std::ceil(share) - 1;
    case quantile_method::averaged_inverted_cdf: return (std::ceil(share) - 1 + std::floor(share)) / 2;
    case quantile_method::closest_observation: return std::nearbyint(share) - 1;
    case quantile_method::interpolated_inverted_cdf: return plotted(0, 1);
    case quantile_method::hazen: return plotted(0.5, 0.5);
    case quantile_method::weibull: return plotted(0, 0);
    case quantile_method::linear: return linear;
    case quantile_method::median_unbiased: return plotted(1.0 / 3, 1.0 / 3);
    case quantile_method::normal_unbiased: return plotted(0.375, 0.375);
    case quantile_method::lower: return std::floor(linear);
    case quantile_method::higher: return std::ceil(linear);
    case quantile_method::midpoint: return (std::floor(linear) + std::ceil(linear)) / 2;
    case quantile_method::nearest: return std::nearbyint(linear);
  }
  refuse("quantile", "there is no method {}; give one of quantile_method", static_cast<int>(method));
}

/// The counts of elements that occur, and which of them each line has.
struct line_counts {
  std::vector<std::int64_t> counts;
  array choice;
};

/// Lists one count for each line, or all that a line could have, whichever are fewer.
line_counts counts_in_lines(const array& lines, nans treatment) {
  const std::int64_t length = lines.shape()[1];
  if (treatment == nans::propagate || !is_real(lines.type()))
    return {{length}, full({1}, std::int64_t{0}, lines.device())};
  array present = reduce(fold::sum, cast(!isnan(lines), dtype::int64), {1});
  if (present.size() <= length) return {present.to_host<std::int64_t>(), iota(present.shape(), lines.device())};
  std::vector<std::int64_t> all(length + 1);
  std::iota(all.begin(), all.end(), 0);
  return {std::move(all), std::move(present)};
}

array upload_reals(const std::vector<double>& values, dtype type, const device& home) {
  const shape sizes{std::ssize(values)};
  if (type == dtype::float64) return array::from_host(values, sizes, home);
  return array::from_host(std::vector<float>(values.begin(), values.end()), sizes, home);
}

/// Exact at both ends and monotonic. Where the gap is infinite, or overflows, the two are weighted instead.
array part_way(const array& low, const array& high, const array& fraction) {
  const array gap = high - low;
  const array from_an_end = where(fraction < 0.5, low + gap * fraction, high - gap * (1 - fraction));
  return where(fraction == 0 || low == high, low,
               where(isfinite(gap) && fraction != 0.5, from_an_end, low * (1 - fraction) + high * fraction));
}

}  // namespace

array quantile(operand x, const std::vector<double>& probabilities, const std::vector<int>& axes,
               quantile_method method, bool keep_axes, nans rule) {
  check_not_complex("quantile", x.type());
  for (const double each : probabilities) {
    if (!(each >= 0 && each <= 1)) refuse("quantile", "{} is no probability; give one from 0 to 1", each);
  }
  const array given(std::move(x));
  const device home = given.device();
  const std::vector<int> along = checked_axes("quantile", axes, given.shape());
  const dtype type = only_picks(method) && given.size() > 0 ? given.type() : inexact_type(given.type());
  shape sizes = reduced_shape(given.shape(), along, keep_axes);
  const std::int64_t lines = count_of(sizes);
  sizes.insert(sizes.begin(), std::ssize(probabilities));
  if (given.size() == 0 || probabilities.empty())
    return full(sizes, scalar(is_real(type) ? std::numeric_limits<double>::quiet_NaN() : 0).to(type), home);

  const std::int64_t length = given.size() / lines;
  std::vector<int> order = other_axes(given.shape(), along);
  order.insert(order.end(), along.begin(), along.end());
  const array sorted = sort(given.permute(order).reshape({lines, length}));
  const auto [counts, choice] = counts_in_lines(sorted, rule);
  std::vector<std::int64_t> floors;
  std::vector<double> fractions;
  for (const double probability : probabilities) {
    for (const std::int64_t count : counts) {
      const auto size = static_cast<double>(count);
      const double position = std::clamp(quantile_position(method, probability, size), 0.0, std::max(size - 1, 0.0));
      floors.push_back(static_cast<std::int64_t>(position));
      fractions.push_back(position - std::floor(position));
    }
  }

  const array entry = iota({sizes[0], 1}, home) * std::ssize(counts) + choice;
  const array first = iota({lines}, home) * length;
  const array floor = elements_at(array::from_host(floors, {std::ssize(floors)}, home), entry);
  array result = cast(elements_at(sorted, first + floor), type);
  if (!only_picks(method)) {
    result = part_way(result, cast(elements_at(sorted, first + minimum(floor + 1, length - 1)), type),
                      elements_at(upload_reals(fractions, type, home), entry));
  }
  if (is_real(given.type()) && rule == nans::propagate) {
    const array last = sorted.at(1, -1);
    result = where(isnan(last), last, result);
  }
  // Left pending, it would keep the sorted copy alive.
  result.evaluate();
  return result.reshape(std::move(sizes));
}

array median(operand x, const std::vector<int>& axes, bool keep_axes, nans rule) {
  check_not_complex("median", x.type());
  checked_axes("median", axes, x.shape());
  return quantile(std::move(x), {0.5}, axes, quantile_method::linear, keep_axes, rule).at(0, 0);
}

}  // namespace ferry::nd
