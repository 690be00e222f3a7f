#pragma once

// Blocks below 64 KiB. Each is one of glibc's own, and has a mark in the address map that gives its start and size.
//
// A block's size is 16 * units + 8, as glibc rounds it. The 8 bytes after it are glibc's, so a pointer just past
// its end is in no other block. A mark is one byte:
//
//   0           no block starts in these 32 bytes
//   0uuuuuuh    one starts at 16 * h. u is its units, or says that it is long, or that it is in a thread's cache.
//   1ddddddd    the two bytes after a long block's mark are the digits of its units
//
// Each thread keeps a few short blocks that it has freed. That saves as much time as the marks cost.

#include <cstddef>
#include <cstdint>

#include "heap/address_map.hpp"
#include "heap/glibc.hpp"

namespace ferry::heap {

inline constexpr word most_short_units = 61;
inline constexpr word long_code = 62;
inline constexpr word cached_code = 63;

inline constexpr word units_for(std::size_t bytes) { return bytes <= 24 ? 1 : (bytes + 7) / 16; }
inline constexpr std::size_t bytes_of(word units) { return 16 * units + 8; }
inline constexpr std::size_t largest_short = bytes_of(most_short_units);

struct thread_cache {
  struct alignas(128) bin {
    std::uint32_t count = 0;
    std::uint32_t capacity = 0;
    void* blocks[15] = {};
  };

  bin bins[cached_code + 1];  ///< by a mark's code; only those of short blocks have room
};

/// Never null. Until a thread first allocates, and after its end, this is a cache with no room.
extern constinit thread_local thread_cache* own_cache;

inline std::uint8_t* mark_in(region_tables& tables, word address) {
  return &tables.marks[address % region_bytes / bytes_per_mark];
}
inline std::uint8_t load_mark(const std::uint8_t* mark) { return __atomic_load_n(mark, __ATOMIC_ACQUIRE); }
inline void store_mark(std::uint8_t* mark, word value) { __atomic_store_n(mark, value, __ATOMIC_RELEASE); }
inline word mark_for(word address, word code) { return 2 * code + address / 16 % 2; }

/// Null if this thread has none of that size.
inline void* take_cached(word units) {
  thread_cache::bin& bin = own_cache->bins[units];
  if (bin.count == 0) return nullptr;
  void* block = bin.blocks[--bin.count];
  const word address = address_of(block);
  region_tables* tables = regions[address / region_bytes].load(std::memory_order_relaxed);
  store_mark(mark_in(*tables, address), mark_for(address, units));
  return block;
}

/// Asks glibc.
void* allocate_small(word units);

void* mark_slowly(void* block, word units);

/// Marks a block that glibc has just returned, and passes null on. Without memory for the mark it stays unknown.
inline void* mark_small(void* block, word units) {
  const word address = address_of(block);
  region_tables* tables = tables_at(address);
  if (tables == nullptr || block == nullptr || address % region_bytes >= region_bytes - 2 * smallest_large) {
    return mark_slowly(block, units);
  }
  std::uint8_t* mark = mark_in(*tables, address);
  if (units > most_short_units) {
    store_mark(mark + 1, 128 + units % 128);
    store_mark(mark + 2, 128 + units / 128);
  }
  store_mark(mark, mark_for(address, units > most_short_units ? long_code : units));
  return block;
}

/// Zero unless a small block starts exactly here.
word units_at(const void* block);

/// Leaves the block to glibc.
void unmark_small(void* block, word units);

void free_small_slowly(void* block);

/// False if the pointer has no mark.
inline bool free_small(void* block) {
  const word address = address_of(block);
  region_tables* tables = tables_at(address);
  if (tables == nullptr) return false;
  std::uint8_t* mark = mark_in(*tables, address);
  const word value = load_mark(mark);
  if (value == 0) return false;

  const word code = value / 2;
  if (code >= cached_code || address % bytes_per_mark != value % 2 * 16) {
    free_small_slowly(block);
    return true;
  }
  thread_cache::bin& bin = own_cache->bins[code];
  if (bin.count < bin.capacity) {
    store_mark(mark, value | 2 * cached_code);
    bin.blocks[bin.count++] = block;
  } else if (bin.capacity != 0) {
    store_mark(mark, 0);
    glibc::release(block);
  } else if (code == long_code && address % region_bytes < region_bytes - 2 * bytes_per_mark) {
    for (int k = 0; k < 3; ++k) store_mark(mark + k, 0);
    glibc::release(block);
  } else {
    free_small_slowly(block);
  }
  return true;
}

/// The small block that has the address, or ends at it.
allocation small_at(word address);

/// Gives this thread's cached blocks back to glibc.
void empty_own_cache();

}  // namespace ferry::heap
