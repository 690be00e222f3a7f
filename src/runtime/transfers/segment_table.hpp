#pragma once

// The table in which a kernel looks up the host's addresses. module/dialect/common.cl reads it.
//
// It has two halves, for loads and for stores. Each is a row of guesses, indexed by some bits of the address, and then
// all segments in order, for a search if the guess is wrong. The first entry is a header, with four numbers for each
// half: where it starts, the shift and the mask for a guess, and the number of segments.

#include <cstdint>
#include <span>
#include <vector>

#include "module/module.hpp"

namespace ferry::runtime {

/// Addresses that lie together on the device.
struct segment {
  module::byte_range addresses;
  std::int64_t distance = 0;  ///< from an address to its offset in the copy
  std::int64_t unused = 0;

  friend auto operator<=>(const segment&, const segment&) = default;
};

/// Both lists are sorted.
std::vector<segment> make_segment_table(std::span<const segment> readable, std::span<const segment> writable);
/// The most entries that it can have.
std::size_t longest_segment_table(std::size_t readable, std::size_t writable);

}  // namespace ferry::runtime
