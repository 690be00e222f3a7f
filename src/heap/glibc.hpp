#pragma once

// glibc's allocator under the second names that it exports. All of the heap's memory comes from it.

#include <cstddef>

namespace ferry::heap::glibc {

void* allocate(std::size_t bytes) noexcept __asm__("__libc_malloc");
void* allocate_zeros(std::size_t count, std::size_t bytes) noexcept __asm__("__libc_calloc");
void* allocate_aligned(std::size_t alignment, std::size_t bytes) noexcept __asm__("__libc_memalign");
void* resize(void* block, std::size_t bytes) noexcept __asm__("__libc_realloc");
void release(void* block) noexcept __asm__("__libc_free");

/// This one has no second name, so wrappers/malloc.cpp looks it up.
std::size_t usable_bytes(void* block) noexcept;

/// Every block is aligned to this.
inline constexpr std::size_t alignment = 16;

}  // namespace ferry::heap::glibc
