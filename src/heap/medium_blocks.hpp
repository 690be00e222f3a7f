#pragma once

// Blocks that are too long for a slab and shorter than 64 KiB. Each is one of glibc's own, with a mark where it starts.
// The 8 bytes after it are glibc's, so a pointer just past its end is in no other block. Their sizes are rounded up to
// classes, so that a thread can keep one freed block of each class for its next allocation.

#include <utility>

#include "heap/address_map.hpp"
#include "heap/glibc.hpp"
#include "heap/small_blocks.hpp"

namespace ferry::heap {

/// There are 16 classes for each doubling, so a block wastes a thirtieth on average.
constexpr word class_shift(word units) { return std::bit_width(units - 1) - 5; }
constexpr word class_of(word units) { return 16 * class_shift(units) + ((units - 1) >> class_shift(units)) - 31; }
static_assert(class_of(most_slot_units + 1) == 0 && class_of(units_for(smallest_large)) + 1 == medium_classes);

/// What glibc is asked for.
inline std::size_t class_bytes(word units) { return bytes_of(round_up(units, word{1} << class_shift(units))); }

/// Marks a block that glibc has just returned, and passes null on. Without memory for the mark it stays unknown.
inline void* mark_medium(void* block, word units) {
  const word first = address_of(block);
  const word last = first + bytes_of(units);
  if (block == nullptr) return nullptr;
  if ((tables_at(first) != nullptr && first / region_bytes == last / region_bytes) || make_tables(first, last)) {
    set_mark(first, {.place = static_cast<std::uint8_t>(first % cell_bytes / 16),
                     .medium_units = static_cast<std::uint16_t>(units)});
  }
  return block;
}

inline bool starts_medium(word address, mark found) {
  return found.medium_units != 0 && address % cell_bytes == found.place * word{16};
}

inline void* allocate_medium(word units) {
  void*& kept = own_cache->medium[class_of(units)];
  return mark_medium(kept != nullptr ? std::exchange(kept, nullptr) : glibc::allocate(class_bytes(units)), units);
}

inline void release_medium(void* block) {
  set_mark(address_of(block), {});
  glibc::release(block);
}

inline void free_medium(void* block, mark found) {
  void*& kept = own_cache->medium[class_of(found.medium_units)];
  if (kept == block) fail(freed_twice);
  if (kept != nullptr || own_cache->source == nullptr) return release_medium(block);
  kept = block;
}

/// The medium block that has the address, or ends at it.
inline allocation medium_at(word address) {
  constexpr word most_cells = bytes_of(units_for(smallest_large)) / cell_bytes + 2;
  word cell = round_down(address, cell_bytes);
  for (word step = 0; step < most_cells && tables_at(cell) != nullptr; ++step, cell -= cell_bytes) {
    const mark found = mark_at(cell);
    if (found.slot_units != 0) break;
    const word begin = cell + found.place * word{16};
    if (found.medium_units == 0 || begin > address) continue;
    const word end = begin + bytes_of(found.medium_units);
    return address <= end ? allocation{begin, end} : allocation{};
  }
  return {};
}

}  // namespace ferry::heap
