#include "transpile/typed/operations.hpp"

#include <algorithm>
#include <cmath>

#include "transpile/typed/joins.hpp"

namespace ferry::transpile::typed {
namespace {

/// Bounds stop here, which is far outside 64 bits and far inside 128.
constexpr int most_bits = 100;
constexpr wide saturated = wide{1} << most_bits;

wide product(wide a, wide b) {
  const double estimate = static_cast<double>(a) * static_cast<double>(b);
  return std::abs(estimate) < static_cast<double>(saturated) ? a * b : estimate < 0 ? -saturated : saturated;
}

wide floor_quotient(wide a, wide b) { return a / b - (a % b != 0 && (a < 0) != (b < 0) ? 1 : 0); }

interval corners(const interval& a, const interval& b, wide (*apply)(wide, wide)) {
  const auto all = {apply(a.low, b.low), apply(a.low, b.high), apply(a.high, b.low), apply(a.high, b.high)};
  return {std::min(all), std::max(all)};
}

wide sum_bound(const interval& a, const interval& b) {
  const auto is_counter = [](const interval& each) {
    return each.high == out_of_reach && each.low <= out_of_reach / 2;
  };
  const bool stays = (is_counter(a) && b.high <= small_step) || (is_counter(b) && a.high <= small_step);
  return stays ? out_of_reach : a.high + b.high;
}

interval negated(const interval& a) { return {-a.high, -a.low}; }
interval sum(const interval& a, const interval& b) { return {-sum_bound(negated(a), negated(b)), sum_bound(a, b)}; }

interval powers_of_two(const interval& count) {
  const auto power = [](wide each) { return wide{1} << std::clamp<wide>(each, 0, most_bits); };
  return {power(count.low), power(count.high)};
}

interval bitwise(std::string_view op, const interval& a, const interval& b) {
  if (op == "BitAnd" && (a.low >= 0 || b.low >= 0))
    return {0, std::min(a.low >= 0 ? a.high : saturated, b.low >= 0 ? b.high : saturated)};
  const wide count = wide{1} << bit_width(std::max({a.high, b.high, ~a.low, ~b.low}));
  return {a.low >= 0 && b.low >= 0 ? 0 : -count, count - 1};
}

interval power(const interval& base, const interval& exponent) {
  wide most = 1;
  for (wide k = 0; k < std::min<wide>(exponent.high, most_bits); ++k)
    most = product(most, std::max<wide>(base.magnitude(), 1));
  const bool is_even = exponent.is_single() && exponent.low % 2 == 0;
  return {base.low > 0 ? 1 : base.low == 0 || is_even ? 0 : -most, most};
}

interval exact_range(std::string_view op, const interval& a, const interval& b) {
  if (op == "Add") return sum(a, b);
  if (op == "Sub") return sum(a, negated(b));
  if (op == "Mult") return corners(a, b, product);
  if (op == "LShift") return corners(a, powers_of_two(b), product);
  if (op == "RShift") return corners(a, powers_of_two(b), floor_quotient);
  if (op == "Pow") return power(a, b);
  if (op == "Mod") return {std::min<wide>(b.low + 1, 0), std::max<wide>(b.high - 1, 0)};
  if (op != "FloorDiv") return bitwise(op, a, b);
  if (b.low < 0) return {-a.magnitude(), a.magnitude()};
  return corners(a, {std::max<wide>(b.low, 1), std::max<wide>(b.high, 1)}, floor_quotient);
}

}  // namespace

int bit_width(wide magnitude) {
  int width = 0;
  for (; magnitude > 0; magnitude >>= 1) ++width;
  return width;
}

integer_outcome on_plain_integers(std::string_view op, const type& a, const type& b) {
  const interval left = range_of(a);
  const interval right = range_of(b);
  const interval exact = exact_range(op, left, right);
  const interval longs = limits_of(dtype::int64);
  // Only hashes need the 64th bit. A sum that might just reach it is far more often an index.
  const bool is_wide_product = (op == "Mult" || op == "LShift") && limits_of(dtype::uint64).holds(exact) &&
                               std::max(left.high, right.high) < out_of_reach;
  // A count or an exponent has no say in the sign.
  const bool keeps_sign = (op == "LShift" || op == "Pow") && left.low < 0;
  const bool is_unsigned =
      exact.high > longs.high && !keeps_sign && (std::max(left.high, right.high) > longs.high || is_wide_product);
  const interval limits = is_unsigned ? limits_of(dtype::uint64) : longs;
  const interval fitting{std::clamp(exact.low, limits.low, limits.high),
                         std::clamp(exact.high, limits.low, limits.high)};
  return {plain_integer(fitting), fitting != exact, is_unsigned && exact.low < 0};
}

interval safe_operands(std::string_view op, const interval& other, bool is_left) {
  const interval all = limits_of(dtype::int64);
  interval safe{all.low - other.low, all.high - other.high};
  if (op == "Sub") safe = {all.low + other.high, all.high + other.low};
  if (op == "Sub" && !is_left) safe = {other.high - all.high, other.low - all.low};
  if (op == "Mult") {
    const wide most = std::max<wide>(other.magnitude(), 1);
    safe = {(other.low < 0 ? -all.high : all.low) / most, (other.high > 0 ? all.high
                                                           : most == 1    ? all.high
                                                                          : -all.low) /
                                                              most};
  }
  return {std::max(safe.low, all.low), std::min(safe.high, all.high)};
}

std::optional<double> known_result(std::string_view op, const type& a, const type& b) {
  const auto known = [](const type& each) {
    if (each.is_whole() && each.is_plain && range_of(each).is_single()) return static_cast<double>(range_of(each).low);
    return each.known_real() != nullptr ? *each.known_real() : NAN;
  };
  if (!a.is_real() && !b.is_real()) return std::nullopt;
  const double x = known(a);
  const double y = known(b);
  const double result = op == "Add" ? x + y : op == "Sub" ? x - y : op == "Mult" ? x * y : op == "Div" ? x / y : NAN;
  return std::isnan(result) ? std::nullopt : std::optional(result);
}

type counter_type(const type& first, const type& stop, const type& step) {
  interval all = range_of(first);
  if (range_of(step).high > 0) all.high = range_of(stop).high - 1;
  if (range_of(step).low < 0) all.low = range_of(stop).low + 1;
  if (range_of(step).low < 0 && range_of(step).high > 0)
    all = {std::min(all.low, range_of(first).low), std::max(all.high, range_of(first).high)};
  return plain_integer(all.low <= all.high ? all : range_of(first));
}

bool gives_real(std::string_view op, const type& a, const type& b, bool truncates) {
  return (op == "Div" && !truncates) ||
         (op == "Pow" && a.is_plain_whole() && b.is_plain_whole() && range_of(b).high < 0);
}

type common_type(std::string_view op, const type& a, const type& b) {
  type common = promote(a, b);
  // NumPy has no division, shift or power of bools, and so takes its narrowest integers.
  if (a.is_bool() && b.is_bool() && !truth_of(a, b).is_plain && op != "Sub") common = firm(dtype::int8);
  const bool mixes_signs =
      common.number == dtype::uint64 && (is_signed_integer(a.number) || is_signed_integer(b.number));
  if (mixes_signs && !a.is_plain && !b.is_plain) common = firm(dtype::float64);
  common.is_ratio = wraps_alike(op) && common.is_real() && (a.is_ratio || a.is_whole()) && (b.is_ratio || b.is_whole());
  return common;
}

std::optional<type> logical_type(std::string_view op, const type& a, const type& b) {
  if (!a.is_bool() || !b.is_bool()) return std::nullopt;
  const type both = truth_of(a, b);
  return op.starts_with("Bit") || (!both.is_plain && (op == "Add" || op == "Mult")) ? std::optional(both)
                                                                                    : std::nullopt;
}

type ratio_type(const type& common) {
  return {.is = kind::number, .number = dtype::float64, .is_plain = common.is_plain, .is_ratio = true};
}

type power_type(const type& common, const type& exponent) {
  return common.is_whole() && range_of(exponent).high < 0 ? plain(dtype::float64) : common;
}

type unary_type(std::string_view op, const type& given, bool stays_narrow) {
  type result = given.is_whole() && !stays_narrow ? promote(given, given) : bare(given);
  if (const double* real = given.known_real(); real != nullptr && op == "USub") result.constant = -*real;
  return result;
}

type unchecked_type(std::string_view op, const type& a, const type& b) {
  const type exact = on_plain_integers(op == "Div" ? "FloorDiv" : op, a, b).result;
  return exact.number == dtype::int64 ? exact : plain(dtype::int64);
}

type opaque_type(const type& a, const type& b) {
  if (a.is == kind::named) return a;
  if (b.is == kind::named) return b;
  return a.is_real() ? bare(a) : b.is_real() ? bare(b) : foreign();
}

bool is_exact_in(dtype real, std::string_view op, const type& a, const type& b, const type& result) {
  // Nothing is rounded then, and only a product of integers could tell, by the sign of a zero.
  const bool has_signed_zero = op == "Mult" && result.is_whole() && std::min(range_of(a).low, range_of(b).low) < 0;
  return result.is_plain && fits_exactly(result, real) && !has_signed_zero &&
         (wraps_alike(op) || result.known_real() != nullptr);
}

std::optional<int> bits_kept_by(std::string_view op, const type& mask) {
  const interval range = mask.is == kind::mixed ? range_of(collapsed(mask)) : range_of(mask);
  if (op == "BitAnd" && range.low >= 0) return bit_width(range.high);
  if (op != "Mod" || !range.is_single()) return std::nullopt;
  const bool is_power = range.low > 0 && (range.low & (range.low - 1)) == 0;
  return is_power ? bit_width(range.low - 1) : most_bits;
}

}  // namespace ferry::transpile::typed
