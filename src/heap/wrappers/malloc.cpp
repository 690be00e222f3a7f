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

void* resize_small(void* block, word units, size_t bytes) {
  const word new_units = bytes < smallest_large ? units_for(bytes) : 0;
  if (new_units == units) return block;
  void* moved = nullptr;
  if (bytes >= smallest_large) {
    moved = allocate_large(bytes, glibc::alignment, contents::any, nullptr);
    if (moved == nullptr) return nullptr;
  } else if (new_units <= most_short_units) {
    moved = take_cached(new_units);
  }
  if (moved != nullptr) {
    std::memcpy(moved, block, std::min(bytes, bytes_of(units)));
    deallocate(block);
    return moved;
  }
  unmark_small(block, units);
  moved = glibc::resize(block, bytes_of(new_units));
  mark_small(moved != nullptr ? moved : block, moved != nullptr ? new_units : units);
  return moved;
}

void* resize(void* block, size_t bytes, const void* caller) {
  const activation state = activation_now();
  if (state == activation::inactive) return next_realloc.as<void*(void*, size_t)>()(block, bytes);
  if (block == nullptr) return allocate(bytes, caller);
  if (bytes == 0) {
    deallocate(block);
    return nullptr;
  }
  if (const word units = units_at(block)) return resize_small(block, units, bytes);
  if (large_block* large = large_from(block)) return resize_large(*large, bytes);
  return glibc::resize(block, bytes);
}

}  // namespace

size_t glibc::usable_bytes(void* block) noexcept { return next_malloc_usable_size.as<size_t(void*)>()(block); }

void* allocate_uncached(size_t bytes, const void* caller) noexcept {
  const activation state = activation_now();
  if (state == activation::active) [[likely]] {
    return bytes < smallest_large ? allocate_small(units_for(bytes))
                                  : allocate_large(bytes, glibc::alignment, contents::any, caller);
  }
  return state == activation::inactive ? next_malloc.as<void*(size_t)>()(bytes) : glibc::allocate(bytes);
}

void* allocate_aligned(size_t bytes, size_t alignment, const void* caller) noexcept {
  if (alignment <= glibc::alignment) return allocate(bytes, caller);
  if (bytes >= smallest_large) return allocate_large(bytes, alignment, contents::any, caller);
  return mark_small(glibc::allocate_aligned(alignment, bytes_of(units_for(bytes))), units_for(bytes));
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
  if (bytes >= smallest_large) return allocate_large(bytes, glibc::alignment, contents::zeros, FERRY_CALLER);
  const word units = units_for(bytes);
  if (void* cached = units <= most_short_units ? take_cached(units) : nullptr) {
    return std::memset(cached, 0, bytes_of(units));
  }
  return mark_small(glibc::allocate_zeros(1, bytes_of(units)), units);
}

FERRY_WRAPPER(void*, realloc, void* block, size_t bytes) { return resize(block, bytes, FERRY_CALLER); }

FERRY_WRAPPER(void*, reallocarray, void* block, size_t count, size_t each) {
  size_t bytes = 0;
  if (__builtin_mul_overflow(count, each, &bytes)) return too_large();
  return is_active() ? resize(block, bytes, FERRY_CALLER) : std::realloc(block, bytes);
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
  if (const word units = units_at(block)) return bytes_of(units);
  if (const large_block* large = large_from(block)) return large->data_end - large->data;
  return glibc::usable_bytes(block);
}

FERRY_WRAPPER(int, malloc_trim, size_t padding) {
  release_kept_blocks();
  empty_own_cache();
  return next_malloc_trim.as<int(size_t)>()(padding);
}

}  // namespace ferry::heap
