#include "heap/slabs.hpp"

#include <pthread.h>

#include <algorithm>
#include <array>
#include <bit>
#include <mutex>
#include <new>

#include "heap/glibc.hpp"

namespace ferry::heap {
namespace {

constexpr word slots_in_slab(word units) { return (slab_bytes - slab_header_bytes) / slot_bytes(units); }

struct slab {
  void* chunk;
  arena* owner;
  slab* previous = nullptr;
  slab* next = nullptr;
  std::uint32_t units = 0;
  std::uint32_t capacity = 0;
  std::uint32_t free_count = 0;
  std::uint32_t reciprocal = 0;  ///< of a slot's bytes, times 2^32
  std::array<std::uint64_t, slots_in_slab(1) / 64 + 1> is_free{};

  word first_slot() const { return address_of(this) + slab_header_bytes; }

  /// Zero takes the marks away.
  void mark_cells(word slot_units) const {
    for (word cell = 0; cell < slab_bytes / cell_bytes; ++cell) {
      set_mark(address_of(this) + cell * cell_bytes,
               slot_units != 0 ? mark{static_cast<std::uint8_t>(slot_units), static_cast<std::uint8_t>(cell)} : mark{});
    }
  }

  void divide(word slot_units) {
    if (units == slot_units) return;
    units = slot_units;
    free_count = capacity = slots_in_slab(units);
    reciprocal = UINT32_MAX / slot_bytes(units) + 1;
    is_free = {};
    std::fill_n(is_free.begin(), capacity / 64, ~std::uint64_t{0});
    is_free[capacity / 64] = (std::uint64_t{1} << capacity % 64) - 1;
    mark_cells(units);
  }

  /// The lowest come first, so a container that is built in order lies in order.
  std::size_t take(std::span<void*> slots) {
    const word bytes = slot_bytes(units);
    std::size_t count = 0;
    for (word group = 0; group < is_free.size() && count < slots.size(); ++group) {
      std::uint64_t bits = is_free[group];
      for (; bits != 0 && count < slots.size(); bits &= bits - 1) {
        slots[count++] = pointer_to(first_slot() + (group * 64 + std::countr_zero(bits)) * bytes);
      }
      is_free[group] = bits;
    }
    free_count -= count;
    return count;
  }

  void give_back(word slot) {
    const word index = (slot - first_slot()) * reciprocal >> 32;
    const std::uint64_t bit = std::uint64_t{1} << index % 64;
    if (index >= capacity || (is_free[index / 64] & bit) != 0) fail(freed_twice);
    is_free[index / 64] |= bit;
    ++free_count;
  }
};
static_assert(sizeof(slab) <= slab_header_bytes);

slab& slab_of(word slot) { return *pointer_to<slab>(round_down(slot, cell_bytes) - mark_at(slot).place * cell_bytes); }

void push_slab(slab*& list, slab& added) {
  added.previous = nullptr;
  added.next = list;
  if (list != nullptr) list->previous = &added;
  list = &added;
}

void unlink_slab(slab*& list, slab& removed) {
  (removed.previous != nullptr ? removed.previous->next : list) = removed.next;
  if (removed.next != nullptr) removed.next->previous = removed.previous;
}

/// Other handlers of fork may allocate after the heap's has taken the locks.
constinit thread_local bool has_all_arenas = false;

}  // namespace

/// A slab is in one list if it has both free and used slots, in another if it is empty, and in none if it is full.
class alignas(64) arena {
 public:
  std::atomic<int> threads = 0;

  void lock() {
    if (!has_all_arenas) mutex_.lock();
  }
  void unlock() {
    if (!has_all_arenas) mutex_.unlock();
  }

  std::size_t take(word units, std::span<void*> slots) {
    slab* from = partly_used_[units] != nullptr ? partly_used_[units] : open_slab(units);
    if (from == nullptr) return 0;
    const std::size_t count = from->take(slots);
    if (from->free_count == 0) unlink_slab(partly_used_[units], *from);
    return count;
  }

  void give_back(slab& to, word slot) {
    to.give_back(slot);
    if (to.free_count == 1) push_slab(partly_used_[to.units], to);
    if (to.free_count != to.capacity) return;
    unlink_slab(partly_used_[to.units], to);
    push_slab(empty_, to);
    has_empty_.store(true, std::memory_order_relaxed);
  }

  /// The lock need not be held.
  bool has_empty() const { return has_empty_.load(std::memory_order_relaxed); }

  void release_empty(word bytes) {
    for (word released = 0; empty_ != nullptr && released < bytes; released += slab_bytes) {
      slab& first = *empty_;
      unlink_slab(empty_, first);
      first.mark_cells(0);
      glibc::release(first.chunk);
    }
    has_empty_.store(empty_ != nullptr, std::memory_order_relaxed);
  }

 private:
  slab* open_slab(word units) {
    slab* opened = empty_;
    if (opened != nullptr) {
      unlink_slab(empty_, *opened);
    } else {
      // Not memalign, which cannot use the hole that another slab has left.
      void* chunk = glibc::allocate(slab_bytes + cell_bytes - glibc::alignment);
      const word start = round_up(address_of(chunk), cell_bytes);
      if (chunk == nullptr || !make_tables(start, start + slab_bytes)) {
        glibc::release(chunk);
        return nullptr;
      }
      opened = new (pointer_to(start)) slab{chunk, this};
    }
    opened->divide(units);
    push_slab(partly_used_[units], *opened);
    return opened;
  }

  std::mutex mutex_;
  std::atomic<bool> has_empty_ = false;
  slab* empty_ = nullptr;
  std::array<slab*, most_slot_units + 1> partly_used_{};
};

namespace {

constinit std::array<arena, 128> arenas;

}  // namespace

allocation slot_at(word address, mark found) {
  const word offset = offset_in_slots(address, found);
  if (offset / slot_bytes(found.slot_units) >= slots_in_slab(found.slot_units)) return {};
  const word begin = address - offset % slot_bytes(found.slot_units);
  return {begin, begin + bytes_of(found.slot_units)};
}

arena& join_arena() {
  for (;;) {
    arena* quietest = arenas.data();
    int fewest = quietest->threads;
    for (arena& each : arenas) {
      if (fewest == 0) break;
      if (const int count = each.threads; count < fewest) {
        quietest = &each;
        fewest = count;
      }
    }
    if (quietest->threads.compare_exchange_strong(fewest, fewest + 1)) return *quietest;
  }
}

void leave_arena(arena& used) { --used.threads; }

std::size_t take_slots(arena* from, word units, std::span<void*> slots) {
  arena& source = from != nullptr ? *from : arenas[0];
  const std::scoped_lock lock(source);
  return source.take(units, slots);
}

void give_back_slots(std::span<void* const> slots) {
  for (std::size_t k = 0; k < slots.size();) {
    slab* current = &slab_of(address_of(slots[k]));
    arena& owner = *current->owner;
    const std::scoped_lock lock(owner);
    for (; k < slots.size(); ++k) {
      const word slot = address_of(slots[k]);
      if (slot - address_of(current) >= slab_bytes) current = &slab_of(slot);
      if (current->owner != &owner) break;
      owner.give_back(*current, slot);
    }
  }
}

void release_empty_slabs(arena& owner, word bytes) {
  if (!owner.has_empty()) return;
  const std::scoped_lock lock(owner);
  owner.release_empty(bytes);
}

void release_all_empty_slabs() {
  for (arena& each : arenas) release_empty_slabs(each, UINTPTR_MAX);
}

void guard_arenas_in_fork() {
  const auto lock_all = [] {
    for (arena& each : arenas) each.lock();
    has_all_arenas = true;
  };
  const auto unlock_all = [] {
    has_all_arenas = false;
    for (arena& each : arenas) each.unlock();
  };
  pthread_atfork(lock_all, unlock_all, unlock_all);
}

}  // namespace ferry::heap
