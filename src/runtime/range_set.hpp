#pragma once

#include <vector>

#include "module/module.hpp"

namespace ferry::runtime {

using module::byte_range;

/// A set of bytes, as sorted ranges that neither overlap nor touch.
class range_set {
 public:
  void add(byte_range range);
  void add(const range_set& other);
  void remove(byte_range range);
  void remove(const range_set& other);

  bool empty() const { return ranges_.empty(); }
  bool overlaps(byte_range range) const;
  range_set without(const range_set& removed) const;
  range_set within(const range_set& other) const { return without(without(other)); }
  /// From the first byte to the last.
  byte_range hull() const { return empty() ? byte_range{} : byte_range{ranges_.front().begin, ranges_.back().end}; }

  auto begin() const { return ranges_.begin(); }
  auto end() const { return ranges_.end(); }

 private:
  std::vector<byte_range> ranges_;
};

}  // namespace ferry::runtime
