#pragma once

// The paths that malloc and new share. Both take their caller's address, which decides what a large block may be.

#include "heap/small_blocks.hpp"

namespace ferry::heap {

void* allocate_uncached(std::size_t bytes, const void* caller) noexcept;

inline void* allocate(std::size_t bytes, const void* caller) noexcept {
  void* cached = bytes <= largest_short ? take_cached(units_for(bytes)) : nullptr;
  return cached != nullptr ? cached : allocate_uncached(bytes, caller);
}

/// The heap must be active, and the alignment a power of two.
void* allocate_aligned(std::size_t bytes, std::size_t alignment, const void* caller) noexcept;

void free_unmarked(void* block) noexcept;

inline void deallocate(void* block) noexcept {
  if (!free_small(block)) free_unmarked(block);
}

}  // namespace ferry::heap
