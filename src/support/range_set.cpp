#include "support/range_set.hpp"

#include <algorithm>

namespace ferry::runtime {

void range_set::add(byte_range range) {
  if (range.empty()) return;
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

}  // namespace ferry::runtime
