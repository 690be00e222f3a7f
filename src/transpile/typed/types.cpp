#include "transpile/typed/types.hpp"

#include <algorithm>
#include <array>
#include <cctype>
#include <map>

#include <fmt/format.h>

namespace ferry::transpile::typed {
namespace {

bool remove_prefix(std::string_view& text, std::string_view start) {
  if (!text.starts_with(start)) return false;
  text.remove_prefix(start.size());
  return true;
}

type base_type(const std::string& name) {
  static const std::map<std::string_view, dtype> numbers{{"bool", dtype::boolean},
                                                         {"char", dtype::int8},
                                                         {"signed char", dtype::int8},
                                                         {"int8_t", dtype::int8},
                                                         {"uchar", dtype::uint8},
                                                         {"unsigned char", dtype::uint8},
                                                         {"uint8_t", dtype::uint8},
                                                         {"short", dtype::int16},
                                                         {"int16_t", dtype::int16},
                                                         {"ushort", dtype::uint16},
                                                         {"unsigned short", dtype::uint16},
                                                         {"uint16_t", dtype::uint16},
                                                         {"int", dtype::int32},
                                                         {"int32_t", dtype::int32},
                                                         {"uint", dtype::uint32},
                                                         {"unsigned", dtype::uint32},
                                                         {"unsigned int", dtype::uint32},
                                                         {"uint32_t", dtype::uint32},
                                                         {"long", dtype::int64},
                                                         {"long long", dtype::int64},
                                                         {"long int", dtype::int64},
                                                         {"int64_t", dtype::int64},
                                                         {"ulong", dtype::uint64},
                                                         {"unsigned long", dtype::uint64},
                                                         {"unsigned long long", dtype::uint64},
                                                         {"uint64_t", dtype::uint64},
                                                         {"size_t", dtype::uint64},
                                                         {"float", dtype::float32},
                                                         {"double", dtype::float64}};
  const auto found = numbers.find(name);
  if (found == numbers.end()) return {.is = name == "void" ? kind::nothing : kind::named, .spelling = name};
  return {.is = kind::number, .number = found->second, .spelling = name};
}

int rank_of(dtype number) { return is_complex(number) ? 3 : is_real(number) ? 2 : is_integer(number) ? 1 : 0; }

dtype widest_like(dtype number) {
  if (number == dtype::uint64) return number;
  return std::array{dtype::boolean, dtype::int64, dtype::float64, dtype::complex128}.at(rank_of(number));
}

dtype common_dtype(dtype low, dtype high) {
  if (low == high || low == dtype::boolean) return high;
  if (is_integer(high)) {
    const bool needs_a_sign = is_signed_integer(low) && !is_signed_integer(high) && high != dtype::uint64;
    return needs_a_sign ? static_cast<dtype>(static_cast<int>(high) + 1) : high;
  }
  return (is_integer(low) ? size_of(low) > 2 : low == dtype::float64) ? widest_like(high) : high;
}

}  // namespace

std::optional<type> parse_type(std::string_view text) {
  std::string qualifiers;
  for (const std::string space : {"global", "local", "constant", "private"}) {
    if (remove_prefix(text, space + ':')) qualifiers = "__" + space + ' ';
  }
  if (remove_prefix(text, "const:") || remove_prefix(text, "const ")) qualifiers += "const ";
  int depth = 0;
  while (remove_prefix(text, "ptr_")) ++depth;
  for (; text.ends_with('*') || text.ends_with(' '); text.remove_suffix(1)) depth += text.back() == '*' ? 1 : 0;
  const auto is_in_a_word = [](unsigned char letter) {
    return std::isalnum(letter) != 0 || letter == '_' || letter == ' ';
  };
  if (text.empty() || !std::ranges::all_of(text, is_in_a_word)) return std::nullopt;
  type made = base_type(std::string(text));
  made.qualifiers = qualifiers;
  while (depth-- > 0) made = pointer_to(std::move(made));
  return made;
}

type promote(const type& a, const type& b) {
  const auto [low, high] = std::minmax(a.number, b.number);
  if (high == dtype::boolean) return plain(dtype::int64);
  if (a.is_plain && b.is_plain) return plain(widest_like(high));
  if (!a.is_plain && !b.is_plain) return firm(common_dtype(low, high));
  const dtype own = a.is_plain ? b.number : a.number;
  const dtype other = a.is_plain ? a.number : b.number;
  if (rank_of(other) <= rank_of(own)) return firm(own);
  return firm(own == dtype::float32 ? dtype::complex64 : widest_like(other));
}

type plain_integer(const interval& range) {
  type made = plain(limits_of(dtype::int64).holds(range) ? dtype::int64 : dtype::uint64);
  if (range != limits_of(made.number)) made.range = range;
  return made;
}

bool holds_integers(const type& given) {
  return given.is == kind::mixed ? std::ranges::all_of(given.parts, holds_integers)
                                 : given.is_whole() || given.is == kind::large;
}

bool holds_foreign(const type& given) {
  return given.is == kind::foreign || (given.is != kind::pointer && std::ranges::any_of(given.parts, holds_foreign));
}

int depth_of(const type& given) {
  int deepest = 0;
  for (const type& part : given.parts) deepest = std::max(deepest, depth_of(part));
  return given.is == kind::mixed ? 1 : deepest + 1;
}

literal as_literal(wide number) {
  if (limits_of(dtype::int64).holds(number)) return static_cast<std::int64_t>(number);
  return static_cast<std::uint64_t>(number);
}

interval limits_of(dtype whole) {
  if (whole == dtype::boolean) return {0, 1};
  const wide count = wide{1} << 8 * size_of(whole);
  return is_signed_integer(whole) ? interval{-count / 2, count / 2 - 1} : interval{0, count - 1};
}

interval range_of(const type& whole) {
  const large_integer* large = whole.large();
  if (large == nullptr) return whole.range.value_or(limits_of(whole.number));
  const wide value = large->high * (wide{1} << 64) + large->low;
  return {value, value};
}

std::vector<double> values_of(const type& given) {
  if (const double* known = given.known_real()) return {*known};
  const bool is_known_whole = given.is_whole() && range_of(given).is_single() && fits_exactly(given, dtype::float64);
  return is_known_whole ? std::vector{static_cast<double>(range_of(given).low)} : given.choices;
}

bool fits_exactly(const type& given, dtype number) {
  if (!given.is_number()) return false;
  if (number < dtype::float32) return given.is_whole() && limits_of(number).holds(range_of(given));
  const bool is_single = number == dtype::float32 || number == dtype::complex64;
  if (given.is_whole()) return range_of(given).magnitude() <= wide{1} << (is_single ? 24 : 53);
  if (given.is_complex() && !is_complex(number)) return false;
  if (const std::vector<double> all = values_of(given); is_single && !all.empty())
    return std::ranges::all_of(all, [](double each) { return static_cast<float>(each) == each; });
  return !is_single || given.number == dtype::float32 || given.number == dtype::complex64;
}

std::vector<type> alternatives_of(const type& given) {
  return given.is == kind::mixed ? given.parts : std::vector{given};
}

type bare(type given) {
  given.range.reset();
  given.choices.clear();
  if (given.is != kind::large) given.constant.reset();
  std::ranges::transform(given.parts, given.parts.begin(), bare);
  return given;
}

type widened(type given) {
  given.qualifiers.clear();
  if (given.is_number() && given.is_plain && given.spelling != "char") {
    if (given.is_whole() && given.number != widest_like(given.number)) given.range = range_of(given);
    given.number = widest_like(given.number);
    given.spelling.clear();
  }
  if (given.is != kind::pointer) std::ranges::transform(given.parts, given.parts.begin(), widened);
  return given;
}

std::string describe(const type& given) {
  switch (given.is) {
    case kind::nothing: return "None";
    case kind::number:
      return given.is_bool()    ? "a bool"
             : given.is_whole() ? "an integer"
             : given.is_real()  ? "a float"
                                : "a complex number";
    case kind::large: return "an integer of over 64 bits";
    case kind::mixed: return describe(given.parts.back());
    case kind::pointer: return given.is_text() ? "a string" : "a pointer";
    case kind::list: return fmt::format("a list of {}", given.length);
    case kind::tuple: return fmt::format("a tuple of {}", given.parts.size());
    case kind::buffer: return fmt::format("an array of {}", to_string(given.number));
    case kind::named: return "a " + given.spelling;
    default: return "a value of unknown type";
  }
}

}  // namespace ferry::transpile::typed
