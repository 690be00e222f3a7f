#include "heap/small_blocks.hpp"

#include <pthread.h>

#include <algorithm>
#include <cerrno>
#include <iterator>
#include <new>
#include <utility>

#include "heap/glibc.hpp"

namespace ferry::heap {
namespace {

constinit thread_cache cache_without_room;
constinit thread_local bool has_made_cache[2] = {};
constinit pthread_key_t cache_key = 0;
constinit bool has_cache_key = false;

/// Passes the least units of each medium class.
void for_each_class(const auto& work) {
  for (word units = most_slot_units + 1; units <= units_for(smallest_large); units = room_for(units) / 16) work(units);
}

void end_own_caches(void* /*any*/) {
  empty_own_caches();
  for (thread_cache*& cache : own_caches) {
    if (cache->source == nullptr) continue;
    leave_arena(*cache->source);
    glibc::release(std::exchange(cache, &cache_without_room));
  }
  std::ranges::fill(has_made_cache, true);
}

}  // namespace

constinit thread_local thread_cache* own_caches[2] = {&cache_without_room, &cache_without_room};

/// It is made when a thread allocates, and not when it frees: glibc frees blocks after the destructors of keys have
/// run.
thread_cache& make_own_cache(owner whose) {
  if (std::exchange(has_made_cache[static_cast<word>(whose)], true)) return own_cache(whose);
  const int error = errno;
  void* memory = has_cache_key ? glibc::allocate(sizeof(thread_cache)) : nullptr;
  if (memory != nullptr && pthread_setspecific(cache_key, memory) == 0) {
    auto* cache = new (memory) thread_cache;
    for (word units = 1; units <= most_slot_units; ++units) {
      thread_cache::bin& bin = cache->bins[units];
      bin.capacity = std::min<word>(std::size(bin.slots), 8192 / slot_bytes(units));
      bin.reciprocal = slot_reciprocals[units];
    }
    for_each_class([&](word units) {
      thread_cache::shelf& shelf = cache->shelves[class_of(units)];
      shelf.capacity = std::clamp<word>(8192 / room_for(units), 1, std::size(shelf.blocks));
    });
    cache->source = &join_arena(whose);
    own_caches[static_cast<word>(whose)] = cache;
  } else {
    glibc::release(memory);
  }
  errno = error;
  return own_cache(whose);
}

void* allocate_small(word units, owner whose) noexcept {
  thread_cache& cache = made_cache(whose);
  thread_cache::bin& bin = cache.bins[units];
  void* block = nullptr;
  if (bin.capacity == 0) {
    if (take_slots(first_arena(whose), units, {&block, 1}) != 0) tag_of(block, units) = 0;
  } else {
    if (bin.count == 0) {
      bin.count = take_slots(*cache.source, units, {bin.slots, bin.capacity / word{2} + 1});
      std::reverse(bin.slots, bin.slots + bin.count);
    }
    block = take_cached(units, whose);
  }
  if (block == nullptr) errno = ENOMEM;
  return block;
}

void check_small(void* block, mark found) noexcept {
  if (slot_at(address_of(block), found).begin != address_of(block)) fail(not_allocated);
  if (tag_of(block, found.slot_units) == freed_tag) fail(freed_twice);
}

void free_small_slowly(void* block, mark found) noexcept {
  check_small(block, found);
  tag_of(block, found.slot_units) = freed_tag;
  thread_cache::bin& bin = own_cache(found.whose()).bins[found.slot_units];
  if (bin.capacity == 0) return give_back_slots(found.slot_units, {&block, 1});

  const word oldest = bin.count / 2;
  give_back_slots(found.slot_units, {bin.slots, oldest});
  std::copy(bin.slots + oldest, bin.slots + bin.count, bin.slots);
  bin.count -= oldest;
  bin.slots[bin.count++] = block;
}

void empty_own_caches() {
  // The program's come first, since the hooks for their spans use the other cache.
  for (const owner whose : {owner::program, owner::libraries}) {
    thread_cache& cache = own_cache(whose);
    if (cache.source == nullptr) continue;
    for (word units = 1; units <= most_slot_units; ++units) {
      give_back_slots(units, {cache.bins[units].slots, std::exchange(cache.bins[units].count, 0)});
    }
    for_each_class([&](word units) {
      thread_cache::shelf& shelf = cache.shelves[class_of(units)];
      while (shelf.count != 0) give_back_room(shelf.blocks[--shelf.count], room_for(units));
    });
  }
}

void prepare_small_blocks() {
  has_cache_key = pthread_key_create(&cache_key, end_own_caches) == 0;
  guard_arenas_in_fork();
}

}  // namespace ferry::heap
