#pragma once

// Slabs: runs of equal slots for small blocks, and the arenas that own them.
//
// A slab is 16 KiB of whole cells inside a chunk from glibc. The mark of each cell gives the size of the slots and the
// way back to the slab's start, so a division leads from any address to its slot. A mark for each of glibc's own blocks
// would do that too, but would make a container of nodes a third slower.

#include <span>

#include "heap/address_map.hpp"

namespace ferry::heap {

inline constexpr word slab_bytes = 16 << 10;
/// The slots start here, so one whose size is a multiple of an alignment up to this has that alignment.
inline constexpr word slab_header_bytes = 128;

/// A slot is a block and 8 more bytes, so a pointer just past the block's end is in the same slot.
inline constexpr word slot_bytes(word units) { return bytes_of(units) + 8; }
inline constexpr word most_slot_units = units_for(cell_bytes - 8);

/// How far an address in a slab is from the first slot.
inline word offset_in_slots(word address, mark found) {
  return found.place * cell_bytes + address % cell_bytes - slab_header_bytes;
}

/// The block of the slot that has this address, whether it is in use or not.
allocation slot_at(word address, mark found);

/// Slabs under one lock. Each thread takes its slots from one arena, and any thread may give them back.
class arena;

/// The one that the fewest threads use.
arena& join_arena();
void leave_arena(arena& used);

/// Fills the list with free slots, and returns how many there were memory for. Null stands for any arena.
std::size_t take_slots(arena* from, word units, std::span<void*> slots);

void give_back_slots(std::span<void* const> slots);

/// Gives glibc empty slabs of about this many bytes, so that it can use them for something else.
void release_empty_slabs(arena& owner, word bytes);
void release_all_empty_slabs();

/// Makes fork wait until no arena is in the middle of a change.
void guard_arenas_in_fork();

}  // namespace ferry::heap
