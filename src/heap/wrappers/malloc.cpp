// malloc and its kin. A block with neither a mark nor a record is glibc's own, or the next allocator's.
// mallopt, mallinfo and malloc_stats need no wrappers, since all memory is glibc's.

#include "heap/wrappers/malloc.hpp"

#include <unistd.h>

#include <algorithm>
#include <bit>
#include <cerrno>
#include <cstdlib>
#include <cstring>

#include "heap/activation.hpp"
#include "heap/glibc.hpp"
#include "heap/large_blocks.hpp"

namespace ferry::heap {
namespace {

FERRY_NEXT(malloc);
FERRY_NEXT(calloc);
FERRY_NEXT(realloc);
FERRY_NEXT(free);
FERRY_NEXT(memalign);
FERRY_NEXT(aligned_alloc);
FERRY_NEXT(posix_memalign);
FERRY_NEXT(valloc);
FERRY_NEXT(pvalloc);
FERRY_NEXT(malloc_usable_size);
FERRY_NEXT(malloc_trim);

using std::size_t;

void* too_large() {
  errno = ENOMEM;
  return nullptr;
}

/// Like glibc's memalign, it takes any number for an alignment.
void* allocate_rounding_alignment(size_t alignment, size_t bytes, const void* caller) {
  if (alignment <= SIZE_MAX / 2 + 1) return allocate_aligned(bytes, std::bit_ceil(alignment), caller);
  errno = EINVAL;
  return nullptr;
}

/// Zero for a block that is glibc's own, or the next allocator's.
size_t known_bytes(void* block) {
  const mark found = mark_at(address_of(block));
  if (found.slot_units != 0) {
    check_small(block, found);
    return bytes_of(found.slot_units);
  }
  if (starts_medium(address_of(block), found)) return bytes_of(found.medium_units);
  const large_block* large = large_from(block);
  return large != nullptr ? large->data_end - large->data : 0;
}

bool is_medium(size_t bytes) { return bytes > largest_small && bytes < smallest_large; }

void* resize(void* block, size_t bytes, const void* caller) {
  if (activation_now() == activation::inactive) return next_realloc.as<void*(void*, size_t)>()(block, bytes);
  if (block == nullptr) return allocate(bytes, caller);
  if (bytes == 0) {
    deallocate(block);
    return nullptr;
  }

  const mark found = mark_at(address_of(block));
  const bool was_medium = starts_medium(address_of(block), found);
  large_block* large = found.slot_units == 0 && !was_medium ? large_from(block) : nullptr;
  if (large != nullptr && bytes >= smallest_large) return claim_large(resize_large(*large, bytes), caller);
  const size_t old_bytes = known_bytes(block);
  if (old_bytes == 0) return glibc::resize(block, bytes);
  if (large == nullptr && bytes < smallest_large && bytes_of(units_for(bytes)) == old_bytes) return block;
  if (was_medium && is_medium(bytes) && found.whose() == owner_for(caller) &&
      resize_medium(block, found, units_for(bytes))) {
    return block;
  }

  // A large block that was kept has closed pages, which the copy would only open again.
  void* moved = bytes < smallest_large ? allocate(bytes, caller) : claim_large(allocate(bytes, nullptr), caller);
  if (moved == nullptr) return nullptr;
  if (large != nullptr) {
    move_out_of_large(*large, moved, bytes);
  } else {
    std::memcpy(moved, block, std::min(bytes, old_bytes));
    deallocate(block);
  }
  return moved;
}

}  // namespace

size_t glibc::usable_bytes(void* block) noexcept { return next_malloc_usable_size.as<size_t(void*)>()(block); }

void* allocate_uncached(size_t bytes, const void* caller) noexcept {
  if (!is_active()) [[unlikely]] {
    const activation state = activation_now();
    if (state == activation::inactive) return next_malloc.as<void*(size_t)>()(bytes);
    if (state == activation::deciding) return glibc::allocate(bytes);
  }
  if (bytes <= largest_small) return allocate_small(units_for(bytes), owner_for(caller));
  if (bytes < smallest_large) return allocate_medium(units_for(bytes), glibc::alignment, owner_for(caller));
  offer_own_idle_memory(bytes);
  return allocate_large(bytes, glibc::alignment, contents::any, caller);
}

void* allocate_aligned(size_t bytes, size_t alignment, const void* caller) noexcept {
  if (alignment <= glibc::alignment) return allocate(bytes, caller);
  // A slot whose size is a multiple of the alignment has that alignment.
  if (bytes <= largest_small && alignment <= cell_bytes) {
    return allocate(round_up(slot_bytes(units_for(bytes)), alignment) - 8, caller);
  }
  if (bytes < smallest_large && alignment <= widest_medium_alignment) {
    return allocate_medium(std::max(units_for(bytes), most_slot_units + 1), alignment, owner_for(caller));
  }
  offer_own_idle_memory(bytes);
  return allocate_large(std::max(bytes, smallest_large), alignment, contents::any, caller);
}

void free_unmarked(void* block) noexcept {
  if (block == nullptr) return;
  if (activation_now() == activation::inactive) return next_free.as<void(void*)>()(block);
  if (large_block* large = large_from(block)) return free_large(*large);
  glibc::release(block);
}

FERRY_WRAPPER(void*, malloc, size_t bytes) { return allocate(bytes, FERRY_CALLER); }

FERRY_WRAPPER(void, free, void* block) { deallocate(block); }

FERRY_WRAPPER(void*, calloc, size_t count, size_t each) {
  const activation state = activation_now();
  if (state == activation::inactive) return next_calloc.as<void*(size_t, size_t)>()(count, each);
  if (state == activation::deciding) return glibc::allocate_zeros(count, each);

  size_t bytes = 0;
  if (__builtin_mul_overflow(count, each, &bytes)) return too_large();
  if (bytes < smallest_large) {
    void* block = allocate(bytes, FERRY_CALLER);
    return block != nullptr ? std::memset(block, 0, bytes_of(units_for(bytes))) : nullptr;
  }
  offer_own_idle_memory(bytes);
  return allocate_large(bytes, glibc::alignment, contents::zeros, FERRY_CALLER);
}

FERRY_WRAPPER(void*, realloc, void* block, size_t bytes) { return resize(block, bytes, FERRY_CALLER); }

FERRY_WRAPPER(void*, reallocarray, void* block, size_t count, size_t each) {
  size_t bytes = 0;
  if (__builtin_mul_overflow(count, each, &bytes)) return too_large();
  return is_active() ? resize(block, bytes, FERRY_CALLER) : process_wide(::realloc)(block, bytes);
}

FERRY_WRAPPER(void*, memalign, size_t alignment, size_t bytes) {
  if (activation_now() != activation::active) return next_memalign.as<void*(size_t, size_t)>()(alignment, bytes);
  return allocate_rounding_alignment(alignment, bytes, FERRY_CALLER);
}

FERRY_WRAPPER(void*, aligned_alloc, size_t alignment, size_t bytes) {
  // Versions of glibc differ on what a bad alignment does.
  if (activation_now() != activation::active || !std::has_single_bit(alignment)) {
    return next_aligned_alloc.as<void*(size_t, size_t)>()(alignment, bytes);
  }
  return allocate_aligned(bytes, alignment, FERRY_CALLER);
}

FERRY_WRAPPER(int, posix_memalign, void** result, size_t alignment, size_t bytes) {
  if (activation_now() != activation::active) {
    return next_posix_memalign.as<int(void**, size_t, size_t)>()(result, alignment, bytes);
  }
  if (!std::has_single_bit(alignment) || alignment < sizeof(void*)) return EINVAL;
  void* block = allocate_aligned(bytes, alignment, FERRY_CALLER);
  if (block == nullptr) return ENOMEM;
  *result = block;
  return 0;
}

FERRY_WRAPPER(void*, valloc, size_t bytes) {
  if (activation_now() != activation::active) return next_valloc.as<void*(size_t)>()(bytes);
  return allocate_aligned(bytes, getpagesize(), FERRY_CALLER);
}

FERRY_WRAPPER(void*, pvalloc, size_t bytes) {
  if (activation_now() != activation::active) return next_pvalloc.as<void*(size_t)>()(bytes);
  const size_t rounded = round_up(bytes, getpagesize());
  return rounded < bytes ? too_large() : allocate_aligned(rounded, getpagesize(), FERRY_CALLER);
}

FERRY_WRAPPER(size_t, malloc_usable_size, void* block) {
  const size_t bytes = known_bytes(block);
  return bytes != 0 ? bytes : glibc::usable_bytes(block);
}

FERRY_WRAPPER(int, malloc_trim, size_t padding) {
  release_kept_blocks();
  empty_own_caches();
  trim_all_arenas();
  return next_malloc_trim.as<int(size_t)>()(padding);
}

}  // namespace ferry::heap
