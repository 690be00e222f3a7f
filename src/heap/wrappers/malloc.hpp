#pragma once

// The paths that malloc and new share. Both take their caller's address, which decides whose a block is.

#include "heap/callers.hpp"
#include "heap/medium_blocks.hpp"
#include "heap/small_blocks.hpp"

namespace ferry::heap {

void* allocate_uncached(std::size_t bytes, const void* caller) noexcept;

/// Null if the quickest way does not serve.
[[gnu::always_inline]] inline void* allocate_cached(std::size_t bytes, const void* caller) noexcept {
  return bytes <= largest_small ? take_cached(units_for(bytes), owner_for(caller)) : nullptr;
}

[[gnu::always_inline]] inline void* allocate(std::size_t bytes, const void* caller) noexcept {
  void* cached = allocate_cached(bytes, caller);
  return cached != nullptr ? cached : allocate_uncached(bytes, caller);
}

/// The heap must be active, and the alignment a power of two.
void* allocate_aligned(std::size_t bytes, std::size_t alignment, const void* caller) noexcept;

void free_unmarked(void* block) noexcept;

[[gnu::always_inline]] inline void deallocate(void* block) noexcept {
  __builtin_prefetch(pointer_to(address_of(block) - 8));  // so that a miss on it does not wait for one on the mark
  const mark found = mark_at(address_of(block));
  if (found.slot_units != 0) return free_small(block, found);
  starts_medium(address_of(block), found) ? free_medium(block, found) : free_unmarked(block);
}

}  // namespace ferry::heap
