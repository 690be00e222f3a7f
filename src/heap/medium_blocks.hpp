#pragma once

// Blocks that are too long for a slab and shorter than 64 KiB. Each has a mark where it starts, while it is in use.
// Their sizes are rounded up to classes, so that a thread can keep a few freed blocks of each class for its next
// allocations.

#include <cerrno>

#include "heap/small_blocks.hpp"

namespace ferry::heap {

/// A span for a wider one would be mostly waste.
inline constexpr word widest_medium_alignment = word{1} << 20;

inline void* mark_medium(word begin, word units, owner whose) {
  set_mark(begin, {.place = static_cast<std::uint8_t>(begin % cell_bytes / 16),
                   .medium_units = static_cast<std::uint16_t>(units),
                   .is_programs = whose == owner::program});
  return pointer_to(begin);
}

inline bool starts_medium(word address, mark found) {
  return found.medium_units != 0 && address % cell_bytes == found.place * word{16};
}

/// Null, with ENOMEM, if there is no memory.
inline void* allocate_medium(word units, word alignment, owner whose) {
  thread_cache& cache = made_cache(whose);
  thread_cache::shelf& shelf = cache.shelves[class_of(units)];
  if (shelf.count != 0 && (shelf.blocks[shelf.count - 1] & (alignment - 1)) == 0) {
    return mark_medium(shelf.blocks[--shelf.count], units, whose);
  }
  const word begin =
      take_room(cache.source != nullptr ? *cache.source : first_arena(whose), room_for(units), alignment);
  if (begin != 0) return mark_medium(begin, units, whose);
  errno = ENOMEM;
  return nullptr;
}

inline void free_medium(void* block, mark found) {
  set_mark(address_of(block), {});
  thread_cache::shelf& shelf = own_cache(found.whose()).shelves[class_of(found.medium_units)];
  if (shelf.count == shelf.capacity) return give_back_room(address_of(block), room_for(found.medium_units));
  shelf.blocks[shelf.count++] = address_of(block);
}

/// False if it would have to move.
inline bool resize_medium(void* block, mark found, word units) {
  const word old_room = room_for(found.medium_units);
  if (room_for(units) != old_room && !resize_room(address_of(block), old_room, room_for(units))) return false;
  mark_medium(address_of(block), units, found.whose());
  return true;
}

/// The medium block that has the address, or ends at it. `lowest` is the start of the span.
inline allocation medium_at(word address, word lowest) {
  constexpr word most_cells = bytes_of(units_for(smallest_large)) / cell_bytes + 2;
  word cell = round_down(address, cell_bytes);
  for (word step = 0; step < most_cells && cell >= lowest; ++step, cell -= cell_bytes) {
    const mark found = mark_at(cell);
    if (found.slot_units != 0) break;
    const word begin = cell + found.place * word{16};
    if (found.medium_units == 0 || begin > address) continue;
    const word end = begin + bytes_of(found.medium_units);
    return address <= end ? allocation{begin, end} : allocation{};
  }
  return {};
}

/// The small or medium block that has an address in this span.
inline allocation block_in_span(const large_block& home, word address) {
  const mark found = mark_at(address);
  return found.slot_units != 0 ? slot_at(address, found)
                               : medium_at(address, __atomic_load_n(&home.shared.begin, __ATOMIC_RELAXED));
}

}  // namespace ferry::heap
