#pragma once

// Ranges of bytes, and sets of them.

#include <algorithm>
#include <array>
#include <bit>
#include <cstddef>
#include <ranges>
#include <utility>
#include <vector>

#include "module/module.hpp"

namespace ferry::runtime {

using module::byte_range;
using module::contains;
using module::hull;

inline byte_range intersection(byte_range a, byte_range b) {
  return {std::max(a.begin, b.begin), std::min(a.end, b.end)};
}
inline byte_range moved(byte_range range, std::int64_t by) { return {range.begin + by, range.end + by}; }

inline std::int64_t address_of(const void* pointer) { return std::bit_cast<std::int64_t>(pointer); }
inline std::byte* pointer_to(std::int64_t address) { return std::bit_cast<std::byte*>(address); }
inline byte_range addresses_of(const void* start, std::size_t bytes) {
  return moved({0, static_cast<std::int64_t>(bytes)}, address_of(start));
}

/// A set of bytes, as sorted ranges that neither overlap nor touch.
class range_set {
 public:
  range_set() = default;
  range_set(byte_range range) { add(range); }

  void add(byte_range range) {
    if (range.empty()) return;
    empty() || end()[-1].end < range.begin ? append(range) : merge(range);
  }
  void add(const range_set& other) {
    for (const byte_range& range : other) add(range);
  }
  void remove(byte_range range);
  void remove(const range_set& other);

  bool empty() const { return few_count_ == 0 && many_.empty(); }
  bool overlaps(byte_range range) const;
  range_set without(const range_set& removed) const;
  range_set within(const range_set& other) const;
  range_set moved_by(std::int64_t distance) const;
  bool contains(const range_set& other) const;
  /// How many bytes it has.
  std::int64_t size() const;
  /// From the first byte to the last.
  byte_range hull() const { return empty() ? byte_range{} : byte_range{begin()->begin, end()[-1].end}; }

  const byte_range* begin() const { return many_.empty() ? few_.data() : many_.data(); }
  const byte_range* end() const { return many_.empty() ? few_.data() + few_count_ : many_.data() + many_.size(); }

 private:
  void append(byte_range range) {
    if (many_.empty() && few_count_ < few_.size()) {
      few_[few_count_++] = range;
    } else {
      insert(end(), range);
    }
  }
  void merge(byte_range range);
  void insert(const byte_range* before, byte_range range);
  void erase(const byte_range* first, const byte_range* last);

  // Only one of these has ranges. Each call copies dozens of sets, and the usual one is then a few plain moves.
  std::array<byte_range, 2> few_;
  std::size_t few_count_ = 0;
  std::vector<byte_range> many_;
};

}  // namespace ferry::runtime

/// Its size counts bytes, and the standard library must not take that for the number of ranges.
template <>
inline constexpr bool std::ranges::disable_sized_range<ferry::runtime::range_set> = true;
