#pragma once

// Slabs: runs of equal slots for small blocks.
//
// A slab is 16 KiB of a span. The mark of each cell gives the size of the slots and the way back to the slab's start,
// so a division leads from any address to its slot. A mark for each block would do that too, but would make a container
// of nodes a third slower. Each size has spans of its own, since one block that escapes opens its whole span.

#include <array>
#include <span>

#include "heap/spans.hpp"

namespace ferry::heap {

inline constexpr word slab_bytes = 16 << 10;

/// A slot is a block and 8 more bytes, so a pointer just past the block's end is in the same slot.
inline constexpr word slot_bytes(word units) { return bytes_of(units) + 8; }
inline constexpr word most_slot_units = units_for(cell_bytes - 8);

/// Of a slot's bytes, times 2^32, by its units.
inline constexpr auto slot_reciprocals = [] {
  std::array<std::uint32_t, most_slot_units + 1> all{};
  for (word units = 0; units < all.size(); ++units) all[units] = UINT32_MAX / slot_bytes(units) + 1;
  return all;
}();

inline word offset_in_slab(word address, mark found) { return found.place * cell_bytes + address % cell_bytes; }

/// The block of the slot that has this address, whether it is in use or not.
inline allocation slot_at(word address, mark found) {
  const word offset = offset_in_slab(address, found);
  const word start = (offset * slot_reciprocals[found.slot_units] >> 32) * slot_bytes(found.slot_units);
  if (start + slot_bytes(found.slot_units) > slab_bytes) return {};
  return {address - offset + start, address - offset + start + bytes_of(found.slot_units)};
}

struct slab;

/// An arena's slabs of one size. It never touches their pages.
class slab_pool {
 public:
  /// Fills the list with free slots, and returns how many there were memory for.
  std::size_t take(span_accounts& accounts, owner whose, word units, std::span<void*> slots);

  /// Takes the first slots of the list, as long as they lie in one slab of this span, and returns their number.
  std::size_t give_back(span& home, word units, std::span<void* const> slots);

  /// Retires empty spans and purges idle slabs, those that would be used last first, until the arena has only so many
  /// idle bytes.
  void trim(word kept_bytes);

 private:
  slab* open_slab(span_accounts& accounts, owner whose, word units);
  void retire(span& empty);

  span_list spans_;
  slab* partly_used_ = nullptr;
  span* first_with_room_ = nullptr;  ///< or an earlier one; null stands for the first of all
};

}  // namespace ferry::heap
