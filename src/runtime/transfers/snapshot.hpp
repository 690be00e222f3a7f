#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "support/range_set.hpp"

namespace ferry::runtime {

/// A copy of host bytes that may not all be the user's.
///
/// In `if (mask[i]) p[i] = 0`, the indices bound what a raw pointer reaches, but the array may end sooner. So pages
/// that cannot be read count as zeros, and only bytes that the loop changed are written back.
class snapshot {
 public:
  explicit snapshot(module::byte_range addresses);

  module::byte_range addresses() const { return addresses_; }
  const std::byte* data() const { return bytes_.data(); }
  /// `result` is the device's copy of the bytes from `offset` on.
  void write_changes(std::size_t offset, std::span<const std::byte> result) const;

 private:
  module::byte_range addresses_;
  std::vector<std::byte> bytes_;
};

}  // namespace ferry::runtime
