#include "runtime/transfers/segment_table.hpp"

#include <algorithm>
#include <array>
#include <bit>

namespace ferry::runtime {
namespace {

/// Enough that few guesses are wrong. Only those that are used take room in a cache.
std::size_t guesses_for(std::size_t segments) {
  constexpr std::size_t usual = 1024;
  return segments <= 1 ? 1 : std::bit_ceil(std::max(std::min(128 * segments, usual), 4 * segments));
}

std::array<std::uint32_t, 4> add_half(std::vector<segment>& table, std::span<const segment> segments) {
  const std::size_t start = table.size();
  const std::size_t guesses = guesses_for(segments.size());
  std::int64_t bytes = 0;
  for (const segment& each : segments) bytes += each.addresses.size();
  const int shift = std::bit_width(static_cast<std::uint64_t>(bytes) * 4 / guesses);
  table.resize(start + guesses);
  // Where several meet, the longest is the likeliest to be asked for.
  for (const segment& each : segments) {
    for (std::int64_t part = each.addresses.begin >> shift; part <= (each.addresses.end - 1) >> shift; ++part) {
      segment& guess = table[start + (part & (guesses - 1))];
      if (guess.addresses.size() < each.addresses.size()) guess = each;
    }
  }
  table.insert(table.end(), segments.begin(), segments.end());
  if (segments.empty()) table.emplace_back();
  return {static_cast<std::uint32_t>(start), static_cast<std::uint32_t>(shift), static_cast<std::uint32_t>(guesses - 1),
          static_cast<std::uint32_t>(segments.size())};
}

}  // namespace

std::vector<segment> make_segment_table(std::span<const segment> readable, std::span<const segment> writable) {
  std::vector<segment> table(1);
  const std::array halves{add_half(table, readable), add_half(table, writable)};
  table.front() = std::bit_cast<segment>(halves);
  return table;
}

std::size_t longest_segment_table(std::size_t readable, std::size_t writable) {
  return 3 + guesses_for(readable) + readable + guesses_for(writable) + writable;
}

}  // namespace ferry::runtime
