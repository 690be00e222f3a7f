#include "transpile/typed/expressions.hpp"

#include <algorithm>
#include <cmath>

namespace ferry::transpile::typed {
namespace {

/// In the order in which NumPy's "same_kind" rule lets them widen.
int class_of(dtype number) {
  if (number == dtype::boolean) return 0;
  return is_complex(number) ? 4 : is_real(number) ? 3 : is_signed_integer(number) ? 2 : 1;
}

type without_constants(type given) {
  if (given.is != kind::large) given.constant.reset();
  given.choices.clear();
  std::ranges::transform(given.parts, given.parts.begin(), without_constants);
  return given;
}

}  // namespace

type literal_type(const literal& given) {
  if (const auto* whole = std::get_if<std::int64_t>(&given)) return plain_integer({*whole, *whole});
  if (const auto* whole = std::get_if<std::uint64_t>(&given)) return plain_integer({*whole, *whole});
  if (const auto* real = std::get_if<double>(&given)) return real_literal_type(*real, plain(dtype::float64));
  if (std::holds_alternative<large_integer>(given)) return {.is = kind::large, .is_plain = true, .constant = given};
  if (std::holds_alternative<imaginary>(given)) return plain(dtype::complex128);
  return std::holds_alternative<bool>(given) ? plain(dtype::boolean) : type();
}

type real_literal_type(double given, const type& as) {
  type made = bare(as);
  if (made.is_plain && !std::isnan(given)) made.constant = rounded_to(as.number, given);
  return made;
}

type slot_type(const slot& held, std::string_view field) {
  if (field.starts_with("size")) return plain_integer({0, held.is_small ? small_limit : limits_of(dtype::int64).high});
  if (!field.empty()) return plain(dtype::int64);
  if (held.is_array) return buffer_of(held.type);
  type made = held.is_plain ? plain(held.type) : firm(held.type);
  if (held.is_small) made.range = {-small_limit, small_limit};
  return made;
}

type index_type(bool is_small) { return is_small ? plain_integer({-small_limit, small_limit}) : plain(dtype::int64); }

type inside_type(const type& size) { return plain_integer({0, std::max<wide>(range_of(size).high - 1, 0)}); }

bool keeps_value(const type& given, const type& wanted) {
  return given.is_whole() && wanted.is_whole() && fits_exactly(given, wanted.number);
}

type cast_type(const type& given, const type& wanted) {
  type made = wanted;
  made.qualifiers.clear();
  if (wanted.is_plain && !wanted.is_bool() && !wanted.range && keeps_value(given, wanted)) made.range = range_of(given);
  return made;
}

type narrowed(type given, const interval& range) {
  const interval own = range_of(given);
  const interval left{std::max(own.low, range.low), std::min(own.high, range.high)};
  if (given.is_plain && left.low <= left.high) given.range = left;
  return given;
}

type truncated_type() {
  // No double lies between this and 2^63.
  constexpr wide largest_double = (wide{1} << 63) - 1024;
  return plain_integer({-largest_double, largest_double});
}

type whole_type(const type& given) {
  return plain(given.is_whole() && given.number == dtype::uint64 ? dtype::uint64 : dtype::int64);
}

type part_type(type complex) {
  complex.number = complex.number == dtype::complex64 ? dtype::float32 : dtype::float64;
  return complex;
}

std::optional<type> choice_type(const type& a, const type& b, mixing rule) {
  if (a.is == kind::foreign) return bare(collapsed(b));
  return b.is == kind::foreign ? bare(collapsed(a)) : join(a, b, rule);
}

bool append(type& sequence, const type& element) {
  const bool is_list = sequence.is == kind::list;
  std::optional<type> both = is_list && !sequence.parts.empty() ? join(sequence.parts[0], element) : element;
  if (!both) return false;
  if (is_list) {
    sequence.parts.clear();
    ++sequence.length;
  }
  sequence.parts.emplace_back(std::move(*both)).qualifiers.clear();
  return true;
}

type element_type(type stored, bool has_numpy) {
  stored.qualifiers.clear();
  stored.is_plain |= stored.is_whole() && !has_numpy;
  return has_numpy ? stored : bare(stored);  // C may write a list through a pointer
}

type floating_type(const std::vector<type>& given) {
  type common = plain(dtype::float64);
  for (const type& each : given) common = promote(common, each);
  return common;
}

type magnitude_type(const type& given) {
  return plain_integer({0, std::min(range_of(given).magnitude(), limits_of(dtype::int64).high)});
}

type extreme_type(bool is_min, const type& a, const type& b, const type& both) {
  type result = widened(both);
  if (!both.is_plain_whole() || both.is_bool()) return result;
  const auto pick = [&](wide x, wide y) { return is_min ? std::min(x, y) : std::max(x, y); };
  result.range = {pick(range_of(a).low, range_of(b).low), pick(range_of(a).high, range_of(b).high)};
  return result;
}

type selection_type(const type& a, const type& b) {
  const type both = a.is_bool() && b.is_bool() ? truth_of(a, b) : promote(a, b);
  const bool loses = both.is_whole() && !(fits_exactly(a, both.number) && fits_exactly(b, both.number));
  return loses ? bare(collapsed(join(a, b).value_or(both))) : both;
}

bool converts_in_order(const type& given, const type& stored) {
  return !stored.is_bool() && !stored.is_complex() &&
         std::ranges::all_of(alternatives_of(given), [&](const type& each) {
           return each.is_real() || each.is_plain_whole() ||
                  (each.is_whole() && (stored.is_real() || fits_exactly(each, stored.number)));
         });
}

type parameter_type(const type& given, bool keeps_ranges) {
  if (given.is == kind::list) return given;
  return keeps_ranges ? coarse(without_constants(widened(given))) : bare(widened(given));
}

/// A total is as wide as Python's numbers, unless `init` is one of NumPy's. It wraps only if some value is NumPy's.
std::optional<type> total_type(const type& a, const type& b) {
  if (a.is == kind::mixed) {
    std::optional<type> all = b;
    // A difference of unsigned values is far more often negative than above 2^63.
    const bool is_difference = std::ranges::any_of(a.parts, [](const type& each) {
      return each.is_plain_whole() && range_of(each) == interval{limits_of(dtype::int64).low, -1};
    });
    const auto counted = [&](const type& each) {
      return is_difference && each.is_plain_whole() ? plain(dtype::int64) : each;
    };
    if (a == b) all = counted(a.parts.front());
    for (const type& each : a.parts) all = all ? total_type(counted(each), *all) : all;
    return all;
  }
  if (b.is == kind::mixed) return total_type(b, a);
  if (a.is_numeric() && b.is_numeric()) {
    const type left = widened(collapsed(a));
    const type right = widened(collapsed(b));
    type both =
        left.is_bool() && right.is_bool() ? firm(dtype::boolean) : promote(firm(left.number), firm(right.number));
    both.is_plain = left.is_plain_whole() && right.is_plain_whole();
    return both;
  }
  if (a.is != kind::tuple || b.is != kind::tuple || a.parts.size() != b.parts.size()) return std::nullopt;
  type both = a;
  for (std::size_t k = 0; k < a.parts.size(); ++k) {
    const std::optional<type> part = total_type(a.parts[k], b.parts[k]);
    if (!part) return std::nullopt;
    both.parts[k] = *part;
  }
  return both;
}

dtype array_dtype(const type& given, std::string_view rule) {
  const dtype number = given.is_plain ? widened(given).number : given.number;
  const bool is_whole = number < dtype::float32;
  if (rule == "floating" && is_whole) return dtype::float64;
  if (rule == "summed" && is_whole) return class_of(number) == 1 ? dtype::uint64 : dtype::int64;
  if (rule == "widest" && !is_whole) return is_real(number) ? dtype::float64 : dtype::complex128;
  return number;
}

bool casts_same_kind(dtype from, dtype to) { return class_of(from) <= class_of(to); }

}  // namespace ferry::transpile::typed
