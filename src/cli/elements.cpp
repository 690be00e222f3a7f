#include "cli/elements.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <cstring>

namespace ferry::cli {
namespace {

using module::value_kind;

/// One number in an element.
struct lane {
  std::int64_t offset;
  value_kind kind;
  std::int64_t size;

  /// Calls `action` with a zero of the lane's type.
  // NOLINTBEGIN(bugprone-branch-clone): the types differ
  auto visit(const auto& action) const {
    if (kind == value_kind::boolean) return action(bool());
    if (kind == value_kind::real)
      return size == 2 ? action(_Float16()) : size == 4 ? action(float()) : action(double());
    if (kind == value_kind::signed_integer) {
      return size == 1   ? action(std::int8_t())
             : size == 2 ? action(std::int16_t())
             : size == 4 ? action(std::int32_t())
                         : action(std::int64_t());
    }
    return size == 1   ? action(std::uint8_t())
           : size == 2 ? action(std::uint16_t())
           : size == 4 ? action(std::uint32_t())
                       : action(std::uint64_t());
  }

  // NOLINTEND(bugprone-branch-clone)

  // A long double holds any of them exactly.
  long double read(const std::byte* element) const {
    return visit([&](auto value) {
      std::memcpy(&value, element + offset, sizeof value);
      return static_cast<long double>(value);
    });
  }

  void write(std::byte* element, long double number) const {
    visit([&](auto value) {
      value = static_cast<decltype(value)>(number);
      std::memcpy(element + offset, &value, sizeof value);
    });
  }

  long double count() const { return kind == value_kind::boolean ? 2 : std::ldexp(1.0L, static_cast<int>(8 * size)); }
  long double lowest() const { return kind == value_kind::signed_integer ? -count() / 2 : 0; }
};

void add_lanes(const module::value_type& type, std::int64_t offset, std::vector<lane>& lanes) {
  if (type.kind != value_kind::record && type.lane_size() <= 8) {
    for (int k = 0; k < type.lanes; ++k) lanes.push_back({offset + k * type.lane_size(), type.kind, type.lane_size()});
  }
  for (const module::member& part : type.members) {
    std::int64_t count = 1;
    for (const std::int64_t size : part.sizes) count *= size;
    for (std::int64_t k = 0; k < count; ++k) add_lanes(part.type, offset + part.offset + k * part.type.size, lanes);
  }
}

std::vector<lane> lanes_of(const module::value_type& type) {
  std::vector<lane> lanes;
  add_lanes(type, 0, lanes);
  return lanes;
}

std::optional<long double> parse_number(std::string_view text, const lane& place) {
  long double number = 0;
  const auto [end, problem] = std::from_chars(text.data(), text.data() + text.size(), number);
  if (problem != std::errc() || end != text.data() + text.size()) return std::nullopt;
  const bool fits = place.kind == value_kind::real || (number == std::floor(number) && number >= place.lowest() &&
                                                       number < place.lowest() + place.count());
  return fits ? std::optional(number) : std::nullopt;
}

std::string show(long double number) {
  return number == std::floor(number) && std::abs(number) < 0x1p64L
             ? fmt::format("{:.0f}", number)
             : fmt::format("{:.6g}", static_cast<double>(number));
}

}  // namespace

void fill_randomly(std::span<std::byte> elements, const module::value_type& type, std::uint64_t bound,
                   std::mt19937_64& engine) {
  const std::vector<lane> lanes = lanes_of(type);
  for (std::size_t at = 0; at < elements.size(); at += type.size) {
    for (const lane& place : lanes) {
      const int digits = place.size == 2 ? 11 : place.size == 4 ? 24 : 53;
      place.write(&elements[at],
                  place.kind == value_kind::real
                      ? static_cast<double>(engine() >> (64 - digits)) / static_cast<double>(std::uint64_t{1} << digits)
                      : static_cast<double>(engine() % (place.kind == value_kind::boolean ? 2 : bound)));
    }
  }
}

std::optional<std::vector<std::byte>> parse_element(std::string_view text, const module::value_type& type) {
  const std::vector<lane> lanes = lanes_of(type);
  const auto numbers = static_cast<std::size_t>(std::ranges::count(text, ',')) + 1;
  if (lanes.empty() || (numbers != 1 && numbers != lanes.size())) return std::nullopt;
  std::vector<std::byte> element(type.size);
  for (const lane& place : lanes) {
    const auto number = parse_number(text.substr(0, text.find(',')), place);
    if (!number) return std::nullopt;
    place.write(element.data(), *number);
    text.remove_prefix(text.find(',') + 1);  // nothing after the last
  }
  return element;
}

std::string summarize(std::span<const std::byte> elements, const module::value_type& type) {
  constexpr std::size_t most_shown = 4;
  std::vector<std::string> first;
  long double least = INFINITY;
  long double most = -INFINITY;
  long double sum = 0;
  std::size_t count = 0;
  std::size_t not_numbers = 0;
  const std::vector<lane> lanes = lanes_of(type);
  for (std::size_t at = 0; at < elements.size(); at += type.size) {
    for (const lane& place : lanes) {
      const long double number = place.read(&elements[at]);
      if (count++ < most_shown) first.push_back(show(number));
      if (std::isnan(number)) {
        ++not_numbers;
        continue;
      }
      least = std::min(least, number);
      most = std::max(most, number);
      sum += number;
    }
  }

  std::string text = fmt::to_string(fmt::join(first, ", "));
  if (count <= most_shown) return text;
  text += ", ...";
  if (not_numbers < count)
    text += fmt::format("  min {}  max {}  mean {}", show(least), show(most), show(sum / (count - not_numbers)));
  return not_numbers > 0 ? fmt::format("{}  NaNs {}", text, not_numbers) : text;
}

}  // namespace ferry::cli
