#pragma once

// Blocks of up to 504 bytes. Each thread keeps some free slots of each size, and goes to the slabs for many at once.

#include <cstdint>

#include "heap/slabs.hpp"

namespace ferry::heap {

inline constexpr std::size_t largest_small = bytes_of(most_slot_units);

inline constexpr std::size_t medium_classes = 113;

struct thread_cache {
  struct bin {
    std::uint16_t count = 0;
    std::uint16_t capacity = 0;
    std::uint32_t reciprocal = 0;  ///< of a slot's bytes, times 2^32
    void* slots[63] = {};
  };

  bin bins[most_slot_units + 1];  ///< by units
  void* medium[medium_classes] = {};
  arena* source = nullptr;  ///< null if it has no room
};

/// Never null. Until a thread first allocates, and after its end, this is a cache with no room.
extern constinit thread_local thread_cache* own_cache;

/// The 8 bytes after a block. They hold `freed_tag` from free to malloc, which shows a second free.
inline word& tag_of(void* block, word units) {
  using any_word [[gnu::may_alias]] = word;
  return *pointer_to<any_word>(address_of(block) + bytes_of(units));
}
inline constexpr word freed_tag = 0x9d5e'c3a7'f1b2'6e48;

/// Null if this thread has none of that size.
[[gnu::always_inline]] inline void* take_cached(word units) {
  thread_cache::bin& bin = own_cache->bins[units];
  if (bin.count == 0) return nullptr;
  void* block = bin.slots[--bin.count];
  if (block == nullptr) __builtin_unreachable();
  tag_of(block, units) = 0;
  return block;
}

/// Null, with ENOMEM, if there is no memory.
void* allocate_small(word units) noexcept;

/// Aborts unless the pointer is the start of a small block that is in use.
void check_small(void* block, mark found) noexcept;

void free_small_slowly(void* block, mark found) noexcept;

[[gnu::always_inline]] inline void free_small(void* block, mark found) {
  thread_cache::bin& bin = own_cache->bins[found.slot_units];
  // The product's low half is below the reciprocal only for a multiple of the slot's bytes.
  const auto fraction = static_cast<std::uint32_t>(offset_in_slots(address_of(block), found) * bin.reciprocal);
  word& tag = tag_of(block, found.slot_units);
  if (bin.count == bin.capacity || fraction >= bin.reciprocal || tag == freed_tag)
    return free_small_slowly(block, found);
  tag = freed_tag;
  bin.slots[bin.count++] = block;
}

/// Call it before asking glibc for a longer block. Memory that small ones no longer use can then serve.
inline void offer_empty_slabs(word bytes) {
  if (own_cache->source != nullptr) release_empty_slabs(*own_cache->source, bytes);
}

/// Gives this thread's free slots back to their slabs, and its medium blocks to glibc.
void empty_own_cache();

/// Call it once, before the first block is allocated.
void prepare_small_blocks();

}  // namespace ferry::heap
