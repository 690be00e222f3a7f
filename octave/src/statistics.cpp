// Spreads, order statistics and counts.
#include <octave/version.h>

#include <algorithm>
#include <numeric>

#include "array/saturation.hpp"
#include "host.hpp"

namespace ferry::ocl {
namespace {

using nd::array;

bool has_real_samples(const call& given) {
  return given.count() > 0 && is_full_matrix(given[0]) && !given[0].iscomplex();
}

/// From nothing, "all", or one or several dimensions. Empty for any other argument.
std::vector<int> axes_named(const call& given, int position) {
  const int rank = given[0].ndims();
  if (!given.has(position)) return {-1 - given[0].dims().first_non_singleton()};
  std::vector<int> axes(given.word(position) == "all" ? rank : 0);
  std::iota(axes.begin(), axes.end(), -rank);
  if (!given[position].isnumeric()) return axes;
  const NDArray listed = given[position].array_value();
  for (octave_idx_type k = 0; k < listed.numel(); ++k) {
    const std::optional<int> dimension = call{"", ovl(listed(k)), 1}.valid_dimension(0, given[0]);
    if (!dimension || std::ranges::count(axes, -1 - *dimension) > 0) return {};
    axes.push_back(-1 - *dimension);
  }
  return axes;
}

std::optional<array> weighted_variance(const call& given, const array& x, int axis) {
  nd::shape line(-axis, 1);
  line[0] = x.shape().end()[axis];
  if (!is_vector(given[1]) || !given[1].isfloat() || given[1].numel() != line[0]) return std::nullopt;
  const dtype type = float_type_of({given[0], given[1]});
  if (is_complex(type) || given[0].isinteger()) return std::nullopt;
  const array weights = elements_as(type, given[1]).reshape(line);
  if (!holds_everywhere(weights >= 0)) return std::nullopt;
  const auto mean = [&](const array& terms) { return nd::weighted_mean(terms, weights, {axis}, true); };
  return mean(nd::square(nd::cast(x, type) - mean(nd::cast(x, type))));
}

std::optional<array> variance(const call& given) {
  if (given.count() == 0 || given.count() > 3 || !is_full_matrix(given[0])) return std::nullopt;
  const int rank = given[0].ndims();
  const bool is_past_last = given.whole_number(2) > rank;
  const std::vector<int> axes = is_past_last ? std::vector{-1 - rank} : axes_named(given, 2);
  const array x = along(floats_of(given[0]), is_past_last ? rank : 0).x;
  if (given.has(1) && given[1].numel() > 1 && axes.size() == 1) return weighted_variance(given, x, axes[0]);
  const std::int64_t option = given.has(1) ? given.whole_number(1).value_or(-1) : 0;
  if (axes.empty() || (option != 0 && option != 1)) return std::nullopt;
  const bool has_several = std::ranges::any_of(axes, [&](int axis) { return x.shape().end()[axis] > 1; });
  return nd::variance(x, axes, option == 0 && has_several ? 1 : 0, true);
}

octave_value_list spread(const call& given) {
  const std::optional<array> squared = variance(given);
  if (!squared) return through_host(given);
  return wrap(given.name == "std" ? nd::sqrt(*squared) : *squared);
}

/// The stored matrix has a row for each variable, as the core wants it.
octave_value_list covariance(const call& given) {
  const bool is_usual = given.count() == 1 && given.results < 2 && is_full_matrix(given[0]) && given[0].ndims() == 2 &&
                        given[0].rows() > 1 && given[0].columns() > 1;
  // For an empty matrix, Octave's code may make the result without using it, and so on the host.
  if (given.count() > 0 && given[0].isempty()) return through_host(given);
  if (given.name == "cov") return is_usual ? wrap(nd::covariance(floats_of(given[0]))) : through_own_code(given);
  if (!is_usual || given[0].iscomplex()) return through_host(given);
  // Octave's diagonal is 1 also for a column that does not vary.
  const array found = nd::correlation_coefficients(floats_of(given[0]));
  return wrap(nd::where(identity(to_dims(found.shape()), dtype::boolean), 1, found));
}

octave_value_list median(const call& given) {
  const std::optional<int> dimension = has_real_samples(given) ? given.valid_dimension(1, given[0]) : std::nullopt;
  if (!dimension || given.count() > 2) return through_host(given);
  const along line(elements_of(given[0]), *dimension);
  if (given[0].isfloat()) return wrap(nd::median(line.x, {line.axis}, true));
  // Octave keeps the class: the mean of the middle integers is rounded, and a mask gives the upper one.
  const array sorted = nd::sort(line.x, line.axis);
  const array upper = sorted.slice(line.axis, line.length() / 2, 1);
  if (line.length() % 2 == 1 || given[0].islogical()) return wrap(upper, given[0].islogical());
  const array lower = sorted.slice(line.axis, line.length() / 2 - 1, 1);
  const auto half = [](const array& x) { return nd::saturating(nd::operation::divide, x, nd::scalar(2).to(x.type())); };
  const array of_sum = half(nd::saturating(nd::operation::add, lower, upper));
  // The sum of two that have one sign may saturate, which Octave avoids from version 9 on.
  if (OCTAVE_MAJOR_VERSION < 9) return wrap(of_sum);
  return wrap(nd::where(lower > 0 || upper < 0, lower + half(upper - lower), of_sum));
}

octave_value_list mode(const call& given) {
  const std::optional<int> dimension = has_real_samples(given) ? given.valid_dimension(1, given[0]) : std::nullopt;
  if (!dimension || given.count() > 2 || given.results > 2) return through_host(given);
  const along line(elements_of(given[0]), *dimension);
  const array sorted = nd::sort(line.x, line.axis);
  const array before =
      nd::concatenate({sorted.slice(line.axis, 0, 1), sorted.slice(line.axis, 0, line.length() - 1)}, line.axis);
  nd::shape sizes(-line.axis, 1);
  sizes[0] = line.length();
  const array places = nd::iota(sizes, sorted.device());
  const array repeats = places - nd::scan(nd::fold::max, nd::where(sorted != before, places, 0), line.axis);
  const auto [most, at] = nd::arg_reduce(nd::fold::max, repeats, {line.axis}, true);
  return ovl(wrap(nd::take_along(sorted, at, line.axis), given[0].islogical()), wrap_places(most));
}

octave_value_list quantile(const call& given) {
  const std::optional<int> dimension = has_real_samples(given) ? given.valid_dimension(2, given[0]) : std::nullopt;
  const std::int64_t method = given.count() > 3 ? given.whole_number(3).value_or(0) : 5;
  if (!dimension || given.count() > 4 || method < 1 || method > 9) return through_host(given);
  const octave_value asked =
      given.has(1) ? gathered(ovl(given[1]))(0) : octave_value(octave::range<double>(0, 0.25, 1));
  if (!asked.is_double_type() || asked.iscomplex() || (!is_vector(asked) && asked.numel() > 1))
    return through_host(given);
  const NDArray listed = asked.array_value();
  const std::vector<double> shares(listed.data(), listed.data() + listed.numel());
  if (!std::ranges::all_of(shares, [](double p) { return p >= 0 && p <= 1; })) return through_host(given);

  const array x = floats_of(given[0]);
  const int axis = x.rank() - 1 - *dimension;
  const array all = nd::quantile(x, shares, {axis}, static_cast<nd::quantile_method>(method - 1), true, nd::nans::skip);
  // The axis of the probabilities takes the place of the one that was reduced.
  std::vector<int> order(all.rank());
  std::iota(order.begin(), order.end(), 0);
  std::swap(order[0], order[axis + 1]);
  const octave_value result = wrap(all.permute(order).at(0, 0));
  return is_vector(result) && shares.size() > 1 ? result.reshape(asked.dims()) : result;
}

/// For hist and histc: how often each column holds each of the numbers from 1 to a count. Zero counts nowhere.
octave_value column_counts(const call& given) {
  given.expect(2, 2);
  const array numbers = elements_as(dtype::int64, given[0]);
  const std::int64_t bins = given[1].int64_value();
  const std::int64_t columns = numbers.shape()[0];
  const array places = nd::where(numbers > 0, numbers - 1 + nd::iota({columns, 1}, numbers.device()) * bins, -1);
  return wrap(nd::cast(nd::bin_count(places, columns * bins), usual_real()).reshape({columns, bins}));
}

/// For accumarray, which has checked the arguments: "sum", "min" or "max", places from 1, values, a count and a filler.
octave_value accumulated(const call& given) {
  given.expect(5, 5);
  const bool is_sum = given.word(0) == "sum";
  const array places = elements_as(dtype::int64, given[1]).reshape({-1}) - 1;
  const array values =
      (is_sum ? floats_of(given[2]) : elements_of(given[2])).reshape({-1}).broadcast_to(places.shape());
  array all = nd::full({given[3].int64_value()}, nd::scalar(0).to(values.type()), values.device());
  if (!is_sum || given[4].double_value() != 0) {
    all.assign(elements_as(values.type(), given[4]).reshape({}));
    nd::scatter(all, {places}, is_sum ? nd::operand(nd::scalar(0).to(values.type())) : nd::operand(values));
  }
  nd::scatter_reduce(is_sum                   ? nd::fold::sum
                     : given.word(0) == "min" ? nd::fold::fmin
                                              : nd::fold::fmax,
                     all, {places}, values);
  return wrap(std::move(all));
}

}  // namespace

void add_statistics(function_table& all) {
  all["std"] = all["var"] = spread;
  all["cov"] = all["corrcoef"] = covariance;
  all["median"] = median;
  all["mode"] = mode;
  all["quantile"] = quantile;
  all["column_counts"] = column_counts;
  all["accumulate"] = accumulated;
}

}  // namespace ferry::ocl
