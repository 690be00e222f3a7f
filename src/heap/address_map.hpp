#pragma once

// The tables that lead from any address to its block. They are indexed by the address itself, so no lock is needed.

#include <array>
#include <atomic>
#include <bit>
#include <cstdint>

#include "heap/next_function.hpp"
#include "module/heap_interface.hpp"

namespace ferry::heap {

/// Whom an allocation is for. Only the program's may lie in pages that the runtime has closed.
enum class owner : std::uint8_t { libraries, program };

enum class block_kind : std::uint8_t { single, programs_span, libraries_span };

/// A large allocation, a large global or a span. A record's memory is never given back, so a stale pointer to it is
/// harmless.
struct alignas(64) large_block {
  large_allocation shared;
  std::atomic<block_kind> kind = block_kind::single;
  /// Whether runtime_hooks::escape has returned for it.
  std::atomic<bool> is_open_for_good = false;
  /// Whether it waits to be used again.
  std::atomic<bool> is_freed = false;
  /// The bytes that the program asked for. A span has none.
  std::atomic<word> data = 0;
  std::atomic<word> data_end = 0;
  /// What glibc returned. It is null for a global.
  void* chunk = nullptr;
  /// Among the freed ones that are kept mapped.
  large_block* next_waiting = nullptr;
};

/// A small or medium block has 16 * units + 8 bytes, as glibc would round it.
inline constexpr word units_for(std::size_t bytes) { return bytes <= 24 ? 1 : (bytes + 7) / 16; }
inline constexpr std::size_t bytes_of(word units) { return 16 * units + 8; }

/// What a cell holds. It is all zero unless the cell is part of a slab, or a medium block starts in it.
struct alignas(4) mark {
  std::uint8_t slot_units = 0;
  /// Which of its slab's cells this is, or where in it the medium block starts, in steps of 16 bytes.
  std::uint8_t place = 0;
  std::uint16_t medium_units : 15 = 0;
  std::uint16_t is_programs : 1 = 0;

  owner whose() const { return static_cast<owner>(is_programs); }
};

struct gap;

inline constexpr int address_bits = 48;
inline constexpr word region_bytes = word{1} << 30;
/// No two medium blocks start in one cell, and a slab has whole cells.
inline constexpr word cell_bytes = 512;
/// Each large block has the first byte of at least one stretch.
inline constexpr word stretch_bytes = smallest_large;

/// The tables for one region of addresses. Only the pages of them that are written take memory.
struct region_tables {
  std::atomic<std::uint32_t> marks[region_bytes / cell_bytes];
  gap* gaps[region_bytes / cell_bytes];                            ///< under the lock of their arena
  std::atomic<large_block*> owners[region_bytes / stretch_bytes];  ///< the block that has each stretch's first byte
  large_block records[region_bytes / stretch_bytes];               ///< each is at the first stretch that it owns
};

extern std::array<std::atomic<region_tables*>, (word{1} << address_bits) / region_bytes> regions;

/// Null if the heap has never had a block in that region.
inline region_tables* tables_at(word address) {
  const word index = address / region_bytes;
  return index < regions.size() ? regions[index].load(std::memory_order_acquire) : nullptr;
}

inline mark mark_at(word address) {
  const region_tables* tables = tables_at(address);
  if (tables == nullptr) return {};
  return std::bit_cast<mark>(tables->marks[address % region_bytes / cell_bytes].load(std::memory_order_relaxed));
}

/// The tables must exist.
inline void set_mark(word address, mark value) {
  auto& marks = regions[address / region_bytes].load(std::memory_order_relaxed)->marks;
  marks[address % region_bytes / cell_bytes].store(std::bit_cast<std::uint32_t>(value), std::memory_order_relaxed);
}

/// Makes the tables for all addresses from `first` to `last`. False if there is no memory for them.
bool make_tables(word first, word last);

/// Enters a block with these addresses of its own. Null if there is no memory for the tables.
large_block* enter_large(word begin, word end, word data, word data_end, void* chunk,
                         block_kind kind = block_kind::single);

void remove_large(large_block& block);

/// The large block or span that has the address among its own, or null.
inline large_block* large_at(word address) {
  // A block that starts inside a stretch owns the next one.
  for (const word probe : {address, address + stretch_bytes}) {
    region_tables* tables = tables_at(probe);
    if (tables == nullptr) continue;
    large_block* found = tables->owners[probe % region_bytes / stretch_bytes].load(std::memory_order_acquire);
    if (found != nullptr && __atomic_load_n(&found->shared.begin, __ATOMIC_RELAXED) <= address &&
        address < __atomic_load_n(&found->shared.end, __ATOMIC_RELAXED)) {
      return found;
    }
  }
  return nullptr;
}

/// The same, but only one whose pages the runtime may close.
inline large_block* closable_at(word address) {
  large_block* found = large_at(address);
  return found != nullptr && found->kind != block_kind::libraries_span ? found : nullptr;
}

inline constexpr const char* not_allocated = "free or realloc was given a pointer that is not from malloc or new";
inline constexpr const char* freed_twice = "a block was freed twice, or resized after it was freed";

constexpr word round_up(word value, word power_of_two) { return (value + power_of_two - 1) & ~(power_of_two - 1); }
constexpr word round_down(word value, word power_of_two) { return value & ~(power_of_two - 1); }

}  // namespace ferry::heap
