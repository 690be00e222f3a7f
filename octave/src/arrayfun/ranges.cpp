// The values of `base:step:limit`, for a `for` loop.
#include <algorithm>
#include <limits>

#include "../operators.hpp"
#include "array/saturation.hpp"
#include "operations.hpp"

namespace ferry::ocl::arrayfun {
namespace {

dtype class_of_range(const std::vector<nd::array>& range) {
  return common_class(common_class(range[0].type(), range[1].type()), range[2].type());
}

nd::array as_bits(const nd::array& x, dtype type) { return nd::cast(convert(x, type), dtype::uint64); }

/// In two's complement, since an unsigned range may have a negative step.
nd::array step_bits(const nd::array& step) {
  return nd::cast(is_integer(step.type()) ? step : nd::saturate(step, dtype::int64), dtype::uint64);
}

nd::array count_integers(formula& code, const std::vector<nd::array>& range, dtype type) {
  const nd::array& step = range[1];
  for (const nd::array& end : {range[0], range[2]}) {
    code.require(nd::compare_values(nd::operation::equal, convert(end, type), end),
                 "a bound of a range of integers is not one of their class");
  }
  code.require(step == nd::floor(step), "the step of a range of integers is not an integer");
  const nd::array base = convert(range[0], type);
  const nd::array limit = convert(range[2], type);
  const nd::array distance = as_bits(limit, type) - as_bits(base, type);
  const nd::array steps =
      nd::where(step < 0, nd::floor_divide(-distance, -step_bits(step)), nd::floor_divide(distance, step_bits(step)));
  const nd::array count = nd::cast(nd::minimum(steps, std::int64_t{1} << 62), dtype::int64) + 1;
  return nd::where((step > 0 && base <= limit) || (step < 0 && base >= limit), count, 0);
}

}  // namespace

nd::array count_trips(formula& code, const std::vector<nd::array>& range) {
  const dtype type = class_of_range(range);
  if (is_integer(type)) return count_integers(code, range, type);
  const nd::array base = nd::cast(range[0], type);
  const nd::array step = nd::cast(range[1], type);
  const nd::array limit = nd::cast(range[2], type);
  // A value that misses the limit by no more than rounding errors still counts, unless it is one of the first two.
  const double slack =
      3 * (type == dtype::float32 ? std::numeric_limits<float>::epsilon() : std::numeric_limits<double>::epsilon());
  const nd::array ratio = (limit - base + step) / step;
  const nd::array inside = nd::floor(ratio);
  const auto meets = [&](const nd::array& a, const nd::array& b) {
    return nd::abs(a - b) < nd::maximum(nd::abs(a), nd::abs(b)) * slack;
  };
  const nd::array has_one_more =
      !meets(base + (inside - 1) * step, limit) && (meets(inside + 1, ratio) || meets(base + inside * step, limit));
  const auto reaches = [&](const nd::array& x) { return (step > 0 && x <= limit) || (step < 0 && x >= limit); };
  const nd::array many = nd::cast(nd::fmin(inside, 0x1p62), dtype::int64) + has_one_more;
  const nd::array has_nan = nd::isnan(base) || nd::isnan(step) || nd::isnan(limit);
  return nd::where(reaches(base + step), many, nd::cast(reaches(base) || has_nan, dtype::int64));
}

nd::array value_at_trip(const std::vector<nd::array>& range, const nd::array& trip) {
  const dtype type = class_of_range(range);
  if (is_integer(type))
    return nd::cast(as_bits(range[0], type) + nd::cast(trip, dtype::uint64) * step_bits(range[1]), type);
  const nd::array base = nd::cast(range[0], type);
  const nd::array step = nd::cast(range[1], type);
  const nd::array limit = nd::cast(range[2], type);
  const nd::array x = nd::where(nd::isinf(step), base, base + nd::cast(trip, type) * step);
  const nd::array is_past = nd::where(step > 0, x > limit, x < limit);
  const nd::array are_whole = base == nd::floor(base) && step == nd::floor(step);
  return nd::where((is_past && !are_whole) || nd::isnan(limit), limit, x);
}

}  // namespace ferry::ocl::arrayfun
