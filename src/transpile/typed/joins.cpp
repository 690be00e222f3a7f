#include "transpile/typed/joins.hpp"

#include <algorithm>
#include <cmath>

namespace ferry::transpile::typed {
namespace {

/// One type for two that compute alike.
std::optional<type> merged(const type& a, const type& b) {
  if (a.is == kind::large || b.is == kind::large) return a == b ? std::optional(a) : std::nullopt;
  if (a.is_bool() && b.is_bool()) return a == b ? a : truth_of(a, b);
  const bool is_spelled_alike = a.number == b.number && a.spelling == b.spelling;
  if (a.is_plain_whole() && b.is_plain_whole()) {
    const interval both{std::min(range_of(a).low, range_of(b).low), std::max(range_of(a).high, range_of(b).high)};
    type made = is_spelled_alike ? bare(a) : plain_integer(both);
    if (!limits_of(made.number).holds(both)) return std::nullopt;
    if (both != limits_of(made.number)) made.range = both;
    return made;
  }
  if (tag_of(a) != tag_of(b)) return std::nullopt;
  type made = is_spelled_alike ? bare(a) : promote(a, b);
  std::vector<double> all = values_of(a);
  bool are_known = order_survives_rounding(a, b);
  for (const double added : values_of(b)) {
    const auto same = std::ranges::find(all, added);
    are_known &= same == all.end() || std::signbit(*same) == std::signbit(added);
    if (same == all.end()) all.push_back(added);
  }
  std::ranges::sort(all);
  constexpr std::size_t most_choices = 3;
  if (are_known && all.size() == 1) made.constant = all.front();
  if (are_known && all.size() > 1 && all.size() <= most_choices) made.choices = std::move(all);
  made.is_ratio = a.is_ratio && b.is_ratio;
  return made;
}

std::optional<type> join_numbers(const type& a, const type& b) {
  std::vector<type> all = alternatives_of(a);
  for (type added : alternatives_of(b)) {
    // A merged type may have another tag, and then meet a further alternative.
    for (auto each = all.begin(); each != all.end();) {
      const std::optional<type> both = merged(*each, added);
      if (!both && tag_of(*each) == tag_of(added)) return std::nullopt;
      if (both) {
        added = *both;
        all.erase(each);
      }
      each = both ? all.begin() : each + 1;
    }
    all.push_back(std::move(added));
  }
  if (all.size() == 1) return all.front();
  std::ranges::sort(all, {}, tag_of);
  return widened({.is = kind::mixed, .parts = std::move(all)});
}

wide rounded_up(wide bound, wide limit) {
  for (const wide step : {wide{0}, wide{1} << 31, (wide{1} << 32) - 1}) {
    if (bound <= step) return std::min(step, limit);
  }
  return std::min(bound <= out_of_reach / 2 || bound == out_of_reach ? out_of_reach : limit, limit);
}

}  // namespace

std::optional<type> join(const type& a, const type& b) {
  if (a.is_numeric() && b.is_numeric()) return join_numbers(a, b);
  if (a.is == kind::pointer && b.is == kind::nothing) return a;
  if (a.is == kind::nothing && b.is == kind::pointer) return b;
  if (a.is == kind::buffer && b.is == kind::buffer && a.number == b.number) {
    type both = a;
    both.slots.insert(b.slots.begin(), b.slots.end());
    return both;
  }
  if (a.parts.empty()) return a == b ? std::optional(a) : std::nullopt;
  if (a.is != b.is || a.length != b.length || a.parts.size() != b.parts.size()) return std::nullopt;
  type both = a;
  both.shares_rows |= b.shares_rows;
  if (a.is == kind::pointer) {
    both.parts[0].qualifiers = std::max(a.parts[0].qualifiers, b.parts[0].qualifiers);
    type other = b;
    other.parts[0].qualifiers = both.parts[0].qualifiers;
    return other == both ? std::optional(both) : std::nullopt;
  }
  for (std::size_t k = 0; k < a.parts.size(); ++k) {
    const std::optional<type> part = join(a.parts[k], b.parts[k]);
    if (!part) return std::nullopt;
    both.parts[k] = *part;
  }
  return both;
}

type coarse(type given) {
  if (given.range) {
    const interval limits = limits_of(given.number);
    given.range = {-rounded_up(-given.range->low, -limits.low), rounded_up(given.range->high, limits.high)};
    if (given.range == limits) given.range.reset();
  }
  std::ranges::transform(given.parts, given.parts.begin(), coarse);
  return given;
}

type collapsed(type given) {
  if (given.is == kind::large) return plain(dtype::int64);
  if (given.is != kind::mixed) {
    std::ranges::transform(given.parts, given.parts.begin(), collapsed);
    return given;
  }
  const std::vector<type>& all = given.parts;
  type common = plain(dtype::boolean);
  for (const type& each : all) common = common.is_bool() && each.is_bool() ? common : promote(common, collapsed(each));
  if (!std::ranges::all_of(all, [&](const type& each) { return fits_exactly(each, common.number); })) {
    common.number = widened(plain(common.number)).number;
    common.is_plain = std::ranges::any_of(all, &type::is_plain);
  }
  common.is_ratio =
      common.is_real() && std::ranges::all_of(all, [](const type& each) { return each.is_ratio || each.is_whole(); });
  return common;
}

bool collapses_exactly(const type& given) {
  if (given.is != kind::mixed) return given.is != kind::large && std::ranges::all_of(given.parts, collapses_exactly);
  const dtype common = collapsed(given).number;
  return std::ranges::all_of(given.parts, [&](const type& each) { return fits_exactly(each, common); });
}

const type* alternative_for(const type& mixed, const type& number) {
  const auto found = std::ranges::find_if(mixed.parts, [&](const type& each) {
    return merged(each, number) && (!each.is_whole() || range_of(each).holds(range_of(number)));
  });
  return found == mixed.parts.end() ? nullptr : &*found;
}

bool order_survives_rounding(const type& a, const type& b) {
  const std::vector<double> left = values_of(a);
  const std::vector<double> right = values_of(b);
  return !left.empty() && !right.empty() && std::ranges::all_of(left, [&](double x) {
    return std::ranges::all_of(right,
                               [&](double y) { return x == y || static_cast<float>(x) != static_cast<float>(y); });
  });
}

int tag_of(const type& alternative) {
  if (const large_integer* large = alternative.large())
    return -static_cast<int>(std::hash<std::string>()(large->hexadecimal) % 1'000'000'007);
  if (!alternative.is_plain) return 3 + 2 * static_cast<int>(alternative.number);
  return 2 + 2 * static_cast<int>(widened(plain(alternative.number)).number);
}

mixed_layout::mixed_layout(const type& mixed) {
  const std::vector<type>& all = mixed.parts;
  const bool has_complex = std::ranges::any_of(all, &type::is_complex);
  if (!has_complex && std::ranges::none_of(all, &type::is_real)) {
    for (const type& candidate : all) {
      const auto fits = [&](const type& each) { return fits_exactly(each, candidate.number); };
      if (candidate.is_whole() && std::ranges::all_of(all, fits)) shared = candidate.number;
    }
    return;
  }
  // A known value can be found again from its rounded share.
  const auto is_single = [](const type& each) { return each.is_whole() || fits_exactly(each, dtype::complex64); };
  const bool stays_single =
      std::ranges::all_of(
          all, [&](const type& each) { return each.constant || !each.choices.empty() || is_single(each); }) &&
      std::ranges::any_of(all, [](const type& each) { return !each.is_whole() && !each.is_plain; });
  shared = has_complex ? (stays_single ? dtype::complex64 : dtype::complex128)
                       : (stays_single ? dtype::float32 : dtype::float64);
  has_word = std::ranges::any_of(all, [&](const type& each) { return is_apart(each); });
}

}  // namespace ferry::transpile::typed
