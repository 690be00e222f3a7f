// Functions that work along a dimension.
#include <cmath>
#include <limits>

#include "array/saturation.hpp"
#include "functions.hpp"
#include "host.hpp"
#include "indexing.hpp"
#include "operators.hpp"

namespace ferry::ocl {
namespace {

using nd::array;
using nd::fold;

array reduced(fold how, const along& line) { return nd::reduce(how, line.x, {line.axis}, true); }
array squared_size(const array& x) {
  return is_complex(x.type()) ? nd::square(nd::real(x)) + nd::square(nd::imag(x)) : nd::square(x);
}

/// Octave reduces a 0x0 matrix as if it were 0x1.
along to_reduce(const call& given, const array& x, int position) {
  return {given[0].dims().zero_by_zero() ? x.reshape({1, 0}) : x.alias(), given.dimension(position, given[0])};
}

/// A call of sum or its kin, without the words at its end that choose the result's class.
struct summing_call : call {
  explicit summing_call(const call& whole) : call(whole) {
    const bool has_options = name == "sum" || name == "prod" || name == "cumsum" || name == "mean";
    for (; has_options && count() > 1 && arguments(count() - 1).is_string(); arguments.resize(count() - 1)) {
      const std::string word = arguments(count() - 1).string_value();
      const bool asks_for_double = word == "double" || (word == "extra" && name == "sum");
      is_native |= word == "native";
      is_double |= asks_for_double;
      if (word != "native" && !asks_for_double && !(name == "mean" && (word == "default" || word == "a")))
        ::error(R"(%s: "%s" is no option here; give "native" or "double", or gather the matrix)", name.c_str(),
                word.c_str());
    }
    expect(1, 2);
  }

  /// Octave sums and multiplies integers and masks as doubles.
  array terms() const {
    const array x = floats_of(arguments(0));
    return is_double && !is_native ? nd::cast(x, nd::promote(x.type(), dtype::float64)) : x;
  }

  /// Small integers add up exactly and fast in int64, also on a device without doubles.
  array summands() const {
    const bool is_small = arguments(0).islogical() || (arguments(0).isinteger() && size_of(type_of(arguments(0))) < 8);
    return is_small ? nd::cast(elements_of(arguments(0)), dtype::int64) : terms();
  }

  bool is_native = false;
  bool is_double = false;
};

array as_floats(const array& x) { return is_integer(x.type()) ? nd::cast(x, usual_real()) : x; }

octave_value total(const call& whole) {
  for (int k = 1; whole.name == "mean" && k < whole.count(); ++k) {
    // Octave's versions differ in which of these they know.
    for (const char* option : {"g", "h", "all", "omitnan", "includenan"}) {
      if (whole.word(k) == option) return through_host(whole)(0);
    }
  }
  const summing_call given(whole);
  const std::string& name = given.name;
  const fold how = name == "prod" ? fold::product : fold::sum;
  const dtype type = type_of(given[0]);
  if (given.is_native && name != "mean" && !given[0].isfloat()) {
    const along line = to_reduce(given, elements_of(given[0]), 1);
    return given[0].islogical() ? wrap_truth(reduced(how == fold::sum ? fold::any : fold::all, line), type)
                                : wrap(nd::saturating_reduce(how, line.x, line.axis));
  }
  const along line = to_reduce(given,
                               name.ends_with("sq") ? squared_size(given.terms())
                               : how == fold::sum   ? given.summands()
                                                    : given.terms(),
                               1);
  const array result = as_floats(reduced(how, line));
  if (!name.starts_with("mean")) return wrap(result);
  return wrap(convert(result / line.length(), given.is_native && given[0].isinteger() ? type : result.type()));
}

octave_value quantified(const call& given) {
  given.expect(1, 2);
  const array x = elements_of(given[0]);
  // A NaN neither makes `any` true nor `all` false.
  const bool is_any = given.name == "any";
  const along line = to_reduce(given, is_any && given[0].isfloat() ? x != 0 && !nd::isnan(x) : x, 1);
  return wrap_truth(reduced(is_any ? fold::any : fold::all, line), x.type());
}

octave_value running_total(const call& whole) {
  const summing_call given(whole);
  const fold how = given.name == "cumsum" ? fold::sum : fold::product;
  const bool saturates = given.is_native && given[0].isinteger();
  const along line(saturates          ? elements_of(given[0])
                   : how == fold::sum ? given.summands()
                                      : given.terms(),
                   given.dimension(1, given[0]));
  if (saturates) return wrap(nd::saturating_scan(how, line.x, line.axis));
  const array result = nd::scan(how, line.x, line.axis);
  return given.is_native && given[0].islogical() ? wrap_truth(result != 0, type_of(given[0])) : wrap(as_floats(result));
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

octave_value extreme_of_two(const call& given, fold how) {
  const dtype first = value_type_of(given[0]);
  const dtype second = value_type_of(given[1]);
  const bool are_masks = given[0].islogical() && given[1].islogical();
  const bool widens = is_integer(first) && is_integer(second) && is_signed_integer(first) == is_signed_integer(second);
  const dtype type = are_masks ? nd::part_type(mask_type(given[0], given[1]))
                     : widens  ? nd::promote(first, second)
                               : common_class(first, second);
  const auto [a, b] = operand_pair(given.name.c_str(), given[0], given[1], type);
  if (!is_complex(type)) return wrap(how == fold::fmin ? nd::fmin(a, b) : nd::fmax(a, b), are_masks);
  const array takes_first = how == fold::fmin ? nd::abs(a) <= nd::abs(b) : nd::abs(a) >= nd::abs(b);
  const array by_value = how == fold::fmin ? nd::fmin(nd::real(a), nd::real(b)) : nd::fmax(nd::real(a), nd::real(b));
  return wrap(nd::where(is_all_real(a) && is_all_real(b), by_value, nd::where(takes_first || nd::isnan(a), a, b)));
}

octave_value_list extreme(const call& given) {
  const bool is_running = given.name.starts_with("cum");
  const fold how = given.name.ends_with("min") ? fold::fmin : fold::fmax;
  given.expect(1, is_running ? 2 : 3);
  if (!is_running && given.count() == 2) {
    if (given.results > 1)
      ::error("%s: 2 output arguments are not supported for two matrix arguments", given.name.c_str());
    return extreme_of_two(given, how);
  }
  if (!is_running && given.has(1)) ::error("%s: with a dimension, the second argument must be []", given.name.c_str());
  const along line(elements_of(narrowed(given[0])), given.dimension(is_running ? 1 : 2, given[0]));
  if (line.length() == 0) return ovl(given[0], wrap_places(nd::full(line.x.shape(), 0, line.x.device())));
  const bool by_size = is_complex(line.x.type());
  if (given.results < 2 && !by_size)
    return wrap(is_running ? nd::scan(how, line.x, line.axis) : reduced(how, line), given[0].islogical());
  const array keys = by_size ? ranks_of(line, how) : line.x;
  const auto [values, places] =
      is_running ? nd::arg_scan(how, keys, line.axis) : nd::arg_reduce(how, keys, {line.axis}, true);
  return ovl(wrap(by_size ? nd::take_along(line.x, places, line.axis) : values, given[0].islogical()),
             wrap_places(places));
}

octave_value nonzero_end(const call& given) {
  given.expect(1, 2);
  const along line(elements_of(given[0]) != 0, given.dimension(1, given[0]));
  if (line.length() == 0) return wrap(nd::cast(reduced(fold::any, line), dtype::int64));
  const bool is_first = given.name == "findfirst";
  const auto [found, places] =
      nd::arg_reduce(fold::max, is_first ? line.x.alias() : line.x.flip(line.axis), {line.axis}, true);
  return wrap(nd::where(found, is_first ? places + 1 : line.length() - places, 0));
}

octave_value_list sorted(const call& given) {
  given.expect(1, 3);
  const int mode_at = given.count() > 1 && given[1].is_string() ? 1 : 2;
  const std::string mode =
      mode_at < given.count() ? given[mode_at].xstring_value("sort: MODE must be a string") : "ascend";
  if (mode != "ascend" && mode != "descend") ::error(R"(sort: MODE must be either "ascend" or "descend")");
  const along line(elements_of(narrowed(given[0])), given.dimension(3 - mode_at, given[0]));
  // Sorting the reverse, and reversing that, keeps equal elements in order and puts NaNs first.
  const auto turned = [&](const array& x) { return mode == "descend" ? x.flip(line.axis) : x.alias(); };
  const array x = turned(line.x);
  if (given.results < 2 && !is_complex(x.type())) return wrap(turned(nd::sort(x, line.axis)), given[0].islogical());
  const array order = order_of(x, line.axis);
  const array places = mode == "descend" ? line.length() - 1 - turned(order) : order;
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
             wrap(nd::gather(x.reshape({-1}), {places}), given[0].islogical()));
}

octave_value differences(const call& given) {
  given.expect(1, 3);
  const double order = given.has(1) ? given[1].double_value() : 1;
  if (order < 0 || order != std::floor(order)) ::error("diff: order K must be a whole number of zero or more");
  // Octave has its own way to go on along the next dimension.
  if (!given.has(2) && order >= static_cast<double>(given[0].dims()(given.dimension(2, given[0]))))
    return through_host(given)(0);
  if (given.has(2) && given[2].double_value() > given[0].ndims()) ::error("diff: DIM must be a valid dimension");
  octave_value x = wrap(numbers_of(given[0]));
  for (std::int64_t done = 0; static_cast<double>(done) < order && !x.isempty(); ++done) {
    const along line(numbers_of(x), given.dimension(2, x));
    const std::int64_t count = std::max<std::int64_t>(line.length() - 1, 0);
    const array later = line.x.slice(line.axis, 1, count);
    const array earlier = line.x.slice(line.axis, 0, count);
    x = wrap(x.isinteger() ? nd::saturating(nd::operation::subtract, later, earlier) : later - earlier);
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
  const octave_value first = given[0].iscomplex() ? operand(0).conj() : operand(0);
  const array products = floats_of(binary(octave_value::op_el_mul, first, operand(1)));
  return wrap(reduced(fold::sum, {products, given.dimension(2, operand(0))}));
}

/// An empty matrix has nothing to compute, and each of these functions has rules of its own for the result's size.
auto unless_empty(function_table::mapped_type usual) {
  return [usual = std::move(usual)](const call& given) {
    return given.count() > 0 && given[0].isempty() ? through_host(given) : usual(given);
  };
}

}  // namespace

void add_reductions(function_table& all) {
  for (const char* name : {"sum", "sumsq", "prod", "mean", "meansq"}) all[name] = total;
  all["any"] = all["all"] = quantified;
  for (const char* name : {"min", "max", "cummin", "cummax"}) all[name] = extreme;
  all["cumsum"] = all["cumprod"] = running_total;
  all["findfirst"] = all["findlast"] = nonzero_end;
  all["sort"] = sorted;
  all["find"] = find;
  all["diff"] = differences;
  all["dot"] = dot;
  for (const char* name : {"diff", "dot", "find", "mean", "meansq"}) all[name] = unless_empty(all[name]);
}

}  // namespace ferry::ocl
