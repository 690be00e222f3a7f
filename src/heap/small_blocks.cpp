#include "heap/small_blocks.hpp"

#include <pthread.h>

#include <algorithm>
#include <cerrno>
#include <iterator>
#include <new>

namespace ferry::heap {
namespace {

constinit thread_cache cache_without_room;
constinit thread_local bool has_made_cache = false;

/// The mark of an address whose tables exist.
std::uint8_t* mark_at(word address) { return mark_in(*tables_at(address), address); }

void end_own_cache(void* cache) {
  empty_own_cache();
  own_cache = &cache_without_room;
  glibc::release(cache);
}

constinit pthread_key_t cache_key = 0;
constinit std::atomic<bool> has_cache_key = false;

[[gnu::constructor]] void make_cache_key() { has_cache_key = pthread_key_create(&cache_key, end_own_cache) == 0; }

/// It is made when a thread allocates, and not when it frees: glibc frees blocks after the destructors of keys have
/// run.
void make_own_cache() {
  if (has_made_cache || !has_cache_key) return;
  has_made_cache = true;
  const int error = errno;
  if (void* memory = glibc::allocate_aligned(alignof(thread_cache), sizeof(thread_cache))) {
    auto* cache = new (memory) thread_cache;
    for (word units = 1; units <= most_short_units; ++units) {
      cache->bins[units].capacity = std::min<word>(std::size(cache->bins[units].blocks), 8192 / bytes_of(units));
    }
    if (pthread_setspecific(cache_key, cache) == 0) {
      own_cache = cache;
    } else {
      glibc::release(cache);
    }
  }
  errno = error;
}

/// The units of the block with this mark, or zero if it is free or is changing.
word units_of(word start, word mark) {
  if (mark / 2 != long_code) return mark / 2 <= most_short_units ? mark / 2 : 0;
  const word low = load_mark(mark_at(start + bytes_per_mark));
  const word high = load_mark(mark_at(start + 2 * bytes_per_mark));
  return low >= 128 && high >= 128 && load_mark(mark_at(start)) == mark ? low % 128 + high % 128 * 128 : 0;
}

}  // namespace

constinit thread_local thread_cache* own_cache = &cache_without_room;

void* allocate_small(word units) {
  if (!has_made_cache) make_own_cache();
  return mark_small(glibc::allocate(bytes_of(units)), units);
}

void* mark_slowly(void* block, word units) {
  const word address = address_of(block);
  if (block == nullptr || !make_tables(address, address + bytes_of(units))) return block;
  if (units > most_short_units) {
    store_mark(mark_at(address + bytes_per_mark), 128 + units % 128);
    store_mark(mark_at(address + 2 * bytes_per_mark), 128 + units / 128);
  }
  store_mark(mark_at(address), mark_for(address, std::min(units, long_code)));
  return block;
}

word units_at(const void* block) {
  const word address = address_of(block);
  const word mark = tables_at(address) != nullptr ? load_mark(mark_at(address)) : 0;
  if (mark == 0) return 0;
  if (mark >= 128 || address % bytes_per_mark != mark % 2 * 16) fail("this pointer is not from malloc or new");
  if (mark / 2 == cached_code) fail("a block was freed twice, or used after it was freed");
  return units_of(address, mark);
}

void unmark_small(void* block, word units) {
  const word marks = units > most_short_units ? 3 : 1;
  for (word k = 0; k < marks; ++k) store_mark(mark_at(address_of(block) + k * bytes_per_mark), 0);
}

void free_small_slowly(void* block) {
  unmark_small(block, units_at(block));
  glibc::release(block);
}

allocation small_at(word address) {
  using eight_marks [[gnu::may_alias]] = std::uint64_t;
  constexpr word group_bytes = 8 * bytes_per_mark;
  constexpr word groups = bytes_of(units_for(smallest_large)) / group_bytes + 2;

  word group = round_down(address, group_bytes);
  for (word step = 0; step < groups; ++step, group -= group_bytes) {
    region_tables* tables = tables_at(group);
    if (tables == nullptr) break;
    const std::uint8_t* marks = mark_in(*tables, group);
    if (__atomic_load_n(reinterpret_cast<const eight_marks*>(marks), __ATOMIC_RELAXED) == 0) continue;
    for (word k = 8; k-- > 0;) {
      const word mark = load_mark(marks + k);
      const word start = group + k * bytes_per_mark + mark % 2 * 16;
      if (mark == 0 || mark >= 128 || start > address) continue;
      const word units = units_of(start, mark);
      return units != 0 && address <= start + bytes_of(units) ? allocation{start, start + bytes_of(units)}
                                                              : allocation{};
    }
  }
  return {};
}

void empty_own_cache() {
  for (thread_cache::bin& bin : own_cache->bins) {
    while (bin.count != 0) {
      void* block = bin.blocks[--bin.count];
      unmark_small(block, 1);
      glibc::release(block);
    }
  }
}

}  // namespace ferry::heap
