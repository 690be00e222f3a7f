#pragma once

// Blocks of up to 504 bytes. Each thread keeps some free slots of each size, and goes to the slabs for many at once.

#include <cstdint>

#include "heap/arenas.hpp"
#include "heap/gaps.hpp"
#include "heap/slabs.hpp"

namespace ferry::heap {

inline constexpr std::size_t largest_small = bytes_of(most_slot_units);

/// No bin is entered twice: only the program's spans lead to hooks, and a hook allocates as a library does.
struct thread_cache {
  struct bin {
    std::uint16_t count = 0;
    std::uint16_t capacity = 0;
    std::uint32_t reciprocal = 0;  ///< of a slot's bytes, times 2^32
    void* slots[63] = {};
  };

  /// Freed medium blocks of one class.
  struct shelf {
    std::uint32_t count = 0;
    std::uint32_t capacity = 0;
    word blocks[7] = {};
  };

  bin bins[most_slot_units + 1];  ///< by units
  shelf shelves[medium_classes];
  arena* source = nullptr;  ///< null if it has no room
};

/// By owner. Until a thread first allocates for one, and after its end, this is a cache with no room.
extern constinit thread_local thread_cache* own_caches[2];

inline thread_cache& own_cache(owner whose) { return *own_caches[static_cast<word>(whose)]; }

[[gnu::cold]] thread_cache& make_own_cache(owner whose);

/// It still has no room if the thread has ended, or memory has.
inline thread_cache& made_cache(owner whose) {
  return own_cache(whose).source != nullptr ? own_cache(whose) : make_own_cache(whose);
}

/// The 8 bytes after a block. They hold `freed_tag` from free to malloc, which shows a second free. They may
/// lie in a closed page, so no lock is held when they are touched.
inline word& tag_of(void* block, word units) {
  using any_word [[gnu::may_alias]] = word;
  return *pointer_to<any_word>(address_of(block) + bytes_of(units));
}
inline constexpr word freed_tag = 0x9d5e'c3a7'f1b2'6e48;

/// Null if this thread has none of that size.
[[gnu::always_inline]] inline void* take_cached(word units, owner whose) {
  thread_cache::bin& bin = own_cache(whose).bins[units];
  if (bin.count == 0) return nullptr;
  void* block = bin.slots[--bin.count];
  if (block == nullptr) __builtin_unreachable();
  tag_of(block, units) = 0;
  return block;
}

/// Null, with ENOMEM, if there is no memory.
void* allocate_small(word units, owner whose) noexcept;

/// Aborts unless the pointer is the start of a small block that is in use.
void check_small(void* block, mark found) noexcept;

void free_small_slowly(void* block, mark found) noexcept;

[[gnu::always_inline]] inline void free_small(void* block, mark found) {
  thread_cache::bin& bin = own_cache(found.whose()).bins[found.slot_units];
  // The product's low half is below the reciprocal only for a multiple of the slot's bytes.
  const auto fraction = static_cast<std::uint32_t>(offset_in_slab(address_of(block), found) * bin.reciprocal);
  word& tag = tag_of(block, found.slot_units);
  if (bin.count == bin.capacity || fraction >= bin.reciprocal || tag == freed_tag)
    return free_small_slowly(block, found);
  tag = freed_tag;
  bin.slots[bin.count++] = block;
}

/// Call it before asking glibc for a large block. Memory that smaller ones no longer use can then serve.
inline void offer_own_idle_memory(word bytes) {
  for (const thread_cache* cache : own_caches) {
    if (cache->source != nullptr) offer_idle_memory(*cache->source, bytes);
  }
}

/// Gives the blocks that this thread keeps back to their arenas.
void empty_own_caches();

/// Call it once, before the first block is allocated.
void prepare_small_blocks();

}  // namespace ferry::heap
