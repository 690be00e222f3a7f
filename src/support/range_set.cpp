#include "support/range_set.hpp"

#include <algorithm>

namespace ferry::runtime {

void range_set::add(byte_range range) {
  if (range.empty()) return;
  if (empty() || ranges_.back().end < range.begin) return ranges_.push_back(range);
  const auto first = std::ranges::lower_bound(ranges_, range.begin, {}, &byte_range::end);
  const auto last = std::ranges::upper_bound(ranges_, range.end, {}, &byte_range::begin);
  if (first != last) range = {std::min(range.begin, first->begin), std::max(range.end, std::prev(last)->end)};
  ranges_.insert(ranges_.erase(first, last), range);
}

void range_set::add(const range_set& other) {
  for (const byte_range& range : other) add(range);
}

void range_set::remove(byte_range range) {
  if (!overlaps(range)) return;
  const auto first = std::ranges::upper_bound(ranges_, range.begin, {}, &byte_range::end);
  const auto last = std::ranges::lower_bound(ranges_, range.end, {}, &byte_range::begin);
  const byte_range before{first->begin, range.begin};
  const byte_range after{range.end, std::prev(last)->end};
  ranges_.erase(first, last);
  add(before);
  add(after);
}

void range_set::remove(const range_set& other) {
  for (const byte_range& range : other) remove(range);
}

bool range_set::overlaps(byte_range range) const {
  const auto first = std::ranges::upper_bound(ranges_, range.begin, {}, &byte_range::end);
  return !range.empty() && first != ranges_.end() && first->overlaps(range);
}

range_set range_set::without(const range_set& removed) const {
  range_set kept = *this;
  kept.remove(removed);
  return kept;
}

range_set range_set::within(const range_set& other) const {
  range_set common;
  for (const byte_range& range : other) {
    for (auto own = std::ranges::upper_bound(ranges_, range.begin, {}, &byte_range::end);
         own != ranges_.end() && own->overlaps(range); ++own)
      common.ranges_.push_back(intersection(*own, range));
  }
  return common;
}

range_set range_set::moved_by(std::int64_t distance) const {
  range_set all = *this;
  for (byte_range& range : all.ranges_) range = moved(range, distance);
  return all;
}

bool range_set::contains(const range_set& other) const {
  return std::ranges::all_of(other, [this](byte_range range) {
    const auto own = std::ranges::upper_bound(ranges_, range.begin, {}, &byte_range::end);
    return own != ranges_.end() && runtime::contains(*own, range);
  });
}

std::int64_t range_set::size() const {
  std::int64_t bytes = 0;
  for (const byte_range& range : ranges_) bytes += range.size();
  return bytes;
}

}  // namespace ferry::runtime
