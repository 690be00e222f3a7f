// Functions that work along a dimension.
#include <cmath>
#include <limits>

#include "dispatch.hpp"
#include "functions.hpp"
#include "indexing.hpp"
#include "operators.hpp"

namespace ferry::ocl {
namespace {

using nd::array;
using nd::fold;

array reduced(fold how, const along& line) { return nd::reduce(how, line.x, {line.axis}, true); }
std::int64_t length_of(const along& line) { return line.x.shape().end()[line.axis]; }
array squared_size(const array& x) {
  return is_complex(x.type()) ? nd::square(nd::real(x)) + nd::square(nd::imag(x)) : nd::square(x);
}

/// Octave reduces a 0x0 matrix as if it were 0x1.
along to_reduce(const call& given, const array& x, int position) {
  return {given[0].dims().zero_by_zero() ? x.reshape({1, 0}) : x.alias(), given.dimension(position, given[0])};
}

array divided(const array& total, std::int64_t count) {
  return is_integer(total.type()) ? nd::cast(nd::quotient(total, nd::full({}, count, total.device())), total.type())
                                  : total / count;
}

octave_value total(const call& given) {
  given.expect(1, 2);
  const std::string& name = given.name;
  const array x = elements_of(given[0]);
  const along line = to_reduce(given, name.ends_with("sq") ? squared_size(x) : x, 1);
  if (name == "any" || name == "all") return wrap_truth(reduced(name == "any" ? fold::any : fold::all, line), x.type());
  array result = reduced(name == "prod" ? fold::product : fold::sum, line);
  return wrap(name.starts_with("mean") ? divided(result, length_of(line)) : std::move(result));
}

octave_value deviation(const call& given) {
  given.expect(1, 3);
  const double option = given.has(1) ? given[1].double_value() : 0;
  if (option != 0 && option != 1) ::error("%s: the option must be 0 or 1", given.name.c_str());
  along line = to_reduce(
      given, given[0].isinteger() ? nd::cast(elements_of(given[0]), dtype::float64) : elements_of(given[0]), 2);
  const std::int64_t count = length_of(line);
  line.x = squared_size(line.x - reduced(fold::sum, line) / count);
  const array variance = reduced(fold::sum, line) / (option == 0 && count > 1 ? count - 1 : count);
  return wrap(given.name == "std" ? nd::sqrt(variance) : variance);
}

octave_value running_total(const call& given) {
  given.expect(1, 2);
  const along line(elements_of(given[0]), given.dimension(1, given[0]));
  return wrap(nd::scan(given.name == "cumsum" ? fold::sum : fold::product, line.x, line.axis));
}

/// The places of the elements in Octave's order, in which complex numbers go by magnitude, and then by angle.
array order_of(const array& x, int axis) {
  if (!is_complex(x.type())) return nd::arg_sort(x, axis).places;
  const array by_angle = nd::arg_sort(nd::angle(x), axis).places;
  return nd::take_along(by_angle, nd::arg_sort(nd::take_along(nd::abs(x), by_angle, axis), axis).places, axis);
}

/// Reals that rank as the complex numbers do, with the first of equal ones the more extreme.
array ranks_of(const along& line, fold how) {
  const auto turned = [&](const array& x) { return how == fold::fmax ? x.flip(line.axis) : x.alias(); };
  const array ranks = turned(nd::arg_sort(order_of(turned(line.x), line.axis), line.axis).places);
  return nd::where(nd::isnan(line.x), std::numeric_limits<double>::quiet_NaN(),
                   nd::cast(ranks, line.x.device().has_fp64() ? dtype::float64 : dtype::float32));
}

octave_value_list extreme(const call& given) {
  const bool is_running = given.name.starts_with("cum");
  const fold how = given.name.ends_with("min") ? fold::fmin : fold::fmax;
  given.expect(1, is_running ? 2 : 3);
  if (!is_running && given.count() == 2) {
    if (given.results > 1)
      ::error("%s: 2 output arguments are not supported for two matrix arguments", given.name.c_str());
    const operand_pair both(given.name.c_str(), given[0], given[1]);
    if (!is_complex(both.result))
      return wrap(both.finish(how == fold::fmin ? nd::fmin(both.a, both.b) : nd::fmax(both.a, both.b)));
    const array takes_first =
        how == fold::fmin ? nd::abs(both.a) <= nd::abs(both.b) : nd::abs(both.a) >= nd::abs(both.b);
    return wrap(nd::where(takes_first || nd::isnan(both.a), both.a, both.b));
  }
  if (!is_running && given.has(1)) ::error("%s: with a dimension, the second argument must be []", given.name.c_str());
  const along line(elements_of(given[0]), given.dimension(is_running ? 1 : 2, given[0]));
  if (length_of(line) == 0) return ovl(given[0], wrap(nd::cast(line.x, dtype::int64)));
  const bool by_size = given[0].iscomplex();
  if (given.results < 2 && !by_size)
    return wrap(is_running ? nd::scan(how, line.x, line.axis) : reduced(how, line), given[0].islogical());
  const array keys = by_size ? ranks_of(line, how) : line.x;
  const auto [values, places] =
      is_running ? nd::arg_scan(how, keys, line.axis) : nd::arg_reduce(how, keys, {line.axis}, true);
  return ovl(wrap(by_size ? nd::take_along(line.x, places, line.axis) : values), wrap(places + 1));
}

octave_value nonzero_end(const call& given) {
  given.expect(1, 2);
  const along line(elements_of(given[0]) != 0, given.dimension(1, given[0]));
  if (length_of(line) == 0) return wrap(nd::cast(reduced(fold::any, line), dtype::int64));
  const bool is_first = given.name == "findfirst";
  const auto [found, places] =
      nd::arg_reduce(fold::max, is_first ? line.x.alias() : line.x.flip(line.axis), {line.axis}, true);
  return wrap(nd::where(found, is_first ? places + 1 : length_of(line) - places, 0));
}

/// Counted from one, in doubles as on the host.
octave_value wrap_places(const array& places) {
  return wrap(nd::cast(places + 1, places.device().has_fp64() ? dtype::float64 : dtype::int64));
}

octave_value_list sorted(const call& given) {
  given.expect(1, 3);
  const int mode_at = given.count() > 1 && given[1].is_string() ? 1 : 2;
  const std::string mode =
      mode_at < given.count() ? given[mode_at].xstring_value("sort: MODE must be a string") : "ascend";
  if (mode != "ascend" && mode != "descend") ::error(R"(sort: MODE must be either "ascend" or "descend")");
  const along line(elements_of(given[0]), given.dimension(3 - mode_at, given[0]));
  // Sorting the reverse, and reversing that, keeps equal elements in order and puts NaNs first.
  const auto turned = [&](const array& x) { return mode == "descend" ? x.flip(line.axis) : x.alias(); };
  const array x = turned(line.x);
  if (given.results < 2 && !given[0].iscomplex()) return wrap(turned(nd::sort(x, line.axis)), given[0].islogical());
  const array order = order_of(x, line.axis);
  const array places = mode == "descend" ? length_of(line) - 1 - turned(order) : order;
  return ovl(wrap(nd::take_along(line.x, places, line.axis), given[0].islogical()), wrap_places(places));
}

octave_value_list find(const call& given) {
  given.expect(1, 3);
  const array x = elements_of(given[0]);
  array places = nd::flat_nonzero(x);
  if (given.count() > 1) {
    const double most = given[1].double_value();
    const std::string end = given.count() > 2 ? given[2].xstring_value("find: DIRECTION must be a string") : "first";
    if (most < 1 || most != std::floor(most) || (end != "first" && end != "last"))
      ::error(R"(find: give a positive count, and "first" or "last")");
    const auto count = static_cast<std::int64_t>(std::min(most, static_cast<double>(places.size())));
    places = places.slice(0, end == "first" ? 0 : places.size() - count, count);
  }
  const dim_vector dims = given[0].dims();
  const std::int64_t count = places.size();
  const bool is_blank = count == 0 && dims.numel() == 1;
  places = places.reshape(is_blank                            ? nd::shape{0, 0}
                          : dims.ndims() == 2 && dims(0) == 1 ? nd::shape{count, 1}
                                                              : nd::shape{1, count});
  if (given.results < 2) return wrap_places(places);
  return ovl(wrap_places(nd::fmod(places, dims(0))), wrap_places(nd::quotient(places, dims(0))),
             wrap(nd::gather(x.reshape({-1}), {places})));
}

octave_value differences(const call& given) {
  given.expect(1, 3);
  const double order = given.has(1) ? given[1].double_value() : 1;
  if (order < 0 || order != std::floor(order)) ::error("diff: order K must be a whole number of zero or more");
  if (given.has(2) && given[2].double_value() > given[0].ndims()) ::error("diff: DIM must be a valid dimension");
  octave_value x = given[0];
  for (std::int64_t done = 0; static_cast<double>(done) < order && !x.isempty(); ++done) {
    if (!given.has(2) && x.numel() == 1) return wrap(resized(elements_of(x), dim_vector(0, 0)));
    const along line(elements_of(x), given.dimension(2, x));
    const std::int64_t count = std::max<std::int64_t>(length_of(line) - 1, 0);
    const array later = line.x.slice(line.axis, 1, count);
    const array earlier = line.x.slice(line.axis, 0, count);
    x = wrap(saturated(nd::operation::subtract, later, earlier));
  }
  return x;
}

octave_value dot(const call& given) {
  given.expect(2, 3);
  const bool are_vectors = given.count() == 2 && given[0].dims().isvector() && given[1].dims().isvector();
  const auto operand = [&](int k) {
    return are_vectors ? given[k].reshape(dim_vector(given[k].numel(), 1)) : given[k];
  };
  if (operand(0).dims() != operand(1).dims()) ::error("dot: sizes of X and Y must match");
  const dtype type = common_class(type_of(given[0]), type_of(given[1]));
  const auto widened = [&](int k) {
    return nd::cast(elements_of(operand(k)), is_integer(type) ? dtype::float64 : type);
  };
  return wrap(reduced(fold::sum, {nd::conj(widened(0)) * widened(1), given.dimension(2, operand(0))}));
}

octave_value norm(const call& given) {
  given.expect(1, 2);
  if (given[0].ndims() > 2 || given[0].isinteger()) ::error("norm: X must be a vector or a matrix of floats");
  const std::string named = given.count() > 1 && given[1].is_string() ? given[1].string_value() : "";
  const double infinity = std::numeric_limits<double>::infinity();
  const double p = named == "inf" || named == "Inf"     ? infinity
                   : named == "-inf" || named == "-Inf" ? -infinity
                   : named == "fro" || given.count() == 1
                       ? 2
                       : given[1].xdouble_value("norm: P must be a number, \"inf\" or \"fro\"");
  const array x = elements_of(given[0]);
  const array sizes = nd::abs(x);
  const bool is_vector = given[0].dims().isvector() || named == "fro";
  if (!is_vector && (p == 1 || p == infinity))
    return wrap(nd::reduce(fold::max, nd::reduce(fold::sum, sizes, {p == 1 ? 1 : 0})));
  if (!is_vector && p != 2) ::error(R"(norm: a matrix has the norms 1, 2, Inf and "fro" here; gather it for another)");
  if (std::isinf(p)) return wrap(nd::reduce(p > 0 ? fold::max : fold::min, sizes));
  if (p == 0 || p == 1) return wrap(nd::reduce(fold::sum, p == 1 ? sizes : nd::cast(sizes != 0, sizes.type())));
  // Scaled, so that the powers do not overflow.
  const array largest = nd::reduce(fold::max, sizes);
  const array scale = nd::where(largest > 0 && nd::isfinite(largest), largest, 1);
  if (is_vector) return wrap(scale * nd::pow(nd::reduce(fold::sum, nd::pow(sizes / scale, p)), 1 / p));
  const array tall = (x.shape()[0] > x.shape()[1] ? x.transpose() : x.alias()) / scale;
  const octave_value gram = download(nd::matmul(tall, nd::conj(tall.transpose())));
  return wrap(scale * std::sqrt(call_octave("norm", gram, 1)(0).double_value()));
}

/// An empty matrix has nothing to compute, and each of these functions has rules of its own for the result's size.
auto unless_empty(function_table::mapped_type usual) {
  return [usual = std::move(usual)](const call& given) {
    if (given.count() == 0 || !given[0].isempty() || (given[0].isinteger() && given.name.starts_with("mean")))
      return usual(given);
    octave_value_list all = given.arguments;
    for (int k = 0; k < all.length(); ++k) {
      const bool is_logical = all(k).islogical();
      all(k) = call_octave("gather", all(k), 1)(0);
      if (is_logical) all(k) = call_octave("logical", all(k), 1)(0);
    }
    all = call_octave(given.name, all, given.results);
    for (int k = 0; k < all.length(); ++k) all(k) = wrap(elements_of(all(k)));
    return all;
  };
}

}  // namespace

void add_reductions(function_table& all) {
  for (const char* name : {"sum", "sumsq", "prod", "mean", "meansq", "any", "all"}) all[name] = total;
  for (const char* name : {"min", "max", "cummin", "cummax"}) all[name] = extreme;
  all["std"] = all["var"] = deviation;
  all["cumsum"] = all["cumprod"] = running_total;
  all["findfirst"] = all["findlast"] = nonzero_end;
  all["sort"] = sorted;
  all["find"] = find;
  all["diff"] = differences;
  all["dot"] = dot;
  all["norm"] = norm;
  for (const char* name : {"diff", "dot", "find", "mean", "meansq", "norm", "std", "var"})
    all[name] = unless_empty(all[name]);
}

}  // namespace ferry::ocl
