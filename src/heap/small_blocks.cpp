#include "heap/small_blocks.hpp"

#include <pthread.h>

#include <algorithm>
#include <cerrno>
#include <iterator>
#include <new>

#include "heap/glibc.hpp"
#include "heap/medium_blocks.hpp"

namespace ferry::heap {
namespace {

constinit thread_cache cache_without_room;
constinit thread_local bool has_made_cache = false;
constinit pthread_key_t cache_key = 0;
constinit bool has_cache_key = false;

void end_own_cache(void* cache) {
  empty_own_cache();
  leave_arena(*own_cache->source);
  own_cache = &cache_without_room;
  glibc::release(cache);
}

/// It is made when a thread allocates, and not when it frees: glibc frees blocks after the destructors of keys have
/// run.
[[gnu::noinline]] void make_own_cache() {
  has_made_cache = true;
  const int error = errno;
  void* memory = has_cache_key ? glibc::allocate(sizeof(thread_cache)) : nullptr;
  if (memory != nullptr && pthread_setspecific(cache_key, memory) == 0) {
    auto* cache = new (memory) thread_cache;
    for (word units = 1; units <= most_slot_units; ++units) {
      thread_cache::bin& bin = cache->bins[units];
      bin.capacity = std::min<word>(std::size(bin.slots), 8192 / slot_bytes(units));
      bin.reciprocal = UINT32_MAX / slot_bytes(units) + 1;
    }
    cache->source = &join_arena();
    own_cache = cache;
  } else {
    glibc::release(memory);
  }
  errno = error;
}

}  // namespace

constinit thread_local thread_cache* own_cache = &cache_without_room;

void* allocate_small(word units) noexcept {
  if (!has_made_cache) make_own_cache();
  thread_cache::bin& bin = own_cache->bins[units];
  void* block = nullptr;
  if (bin.capacity == 0) {
    if (take_slots(nullptr, units, {&block, 1}) != 0) tag_of(block, units) = 0;
  } else {
    if (bin.count == 0) {
      bin.count = take_slots(own_cache->source, units, {bin.slots, bin.capacity / word{2} + 1});
      std::reverse(bin.slots, bin.slots + bin.count);
    }
    block = take_cached(units);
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
  thread_cache::bin& bin = own_cache->bins[found.slot_units];
  if (bin.capacity == 0) return give_back_slots({&block, 1});

  const word oldest = bin.count / 2;
  give_back_slots({bin.slots, oldest});
  std::copy(bin.slots + oldest, bin.slots + bin.count, bin.slots);
  bin.count -= oldest;
  bin.slots[bin.count++] = block;
}

void empty_own_cache() {
  for (thread_cache::bin& bin : own_cache->bins) {
    if (bin.count == 0) continue;
    give_back_slots({bin.slots, bin.count});
    bin.count = 0;
  }
  for (void*& kept : own_cache->medium) {
    if (kept != nullptr) release_medium(std::exchange(kept, nullptr));
  }
}

void prepare_small_blocks() {
  has_cache_key = pthread_key_create(&cache_key, end_own_cache) == 0;
  guard_arenas_in_fork();
}

}  // namespace ferry::heap
