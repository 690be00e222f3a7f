#include "heap/arenas.hpp"

#include <pthread.h>

#include <algorithm>
#include <array>
#include <mutex>
#include <utility>

#include "heap/gaps.hpp"
#include "heap/slabs.hpp"

namespace ferry::heap {
namespace {

constexpr word arenas_of_each_owner = 128;

/// They lie apart from the locks, so that a fork does not touch the pages of those that were never used.
struct arena_pools {
  std::array<slab_pool, most_slot_units + 1> slabs;  ///< by units
  gap_pool gaps;
};

constinit std::array<arena_pools, 2 * arenas_of_each_owner> all_pools;

/// Other handlers of fork may allocate after the heap's has taken the locks.
constinit thread_local bool has_all_arenas = false;

}  // namespace

class alignas(64) arena : public span_accounts {
 public:
  std::atomic<int> threads = 0;

  owner whose() const { return static_cast<owner>(index() / arenas_of_each_owner); }
  arena_pools& pools() const { return all_pools[index()]; }

  void lock() {
    if (!has_all_arenas) mutex_.lock();
  }

  void unlock() {
    if (has_all_arenas) return;
    limit_idle_memory();
    span* unwanted = std::exchange(retired, nullptr);
    mutex_.unlock();
    if (unwanted != nullptr) release_spans(unwanted);
  }

  /// After a fork, where the other arenas are still locked.
  void unlock_only() { mutex_.unlock(); }

  /// The lock need not be held.
  bool has_idle_memory() const { return has_idle_memory_.load(std::memory_order_relaxed); }

  void trim(word kept_bytes) {
    if (span_bytes == 0) return;
    pools().gaps.trim(kept_bytes);
    for (slab_pool& each : pools().slabs) each.trim(kept_bytes);
    wanted_bytes = 0;
  }

 private:
  word index() const;

  /// Idle memory is kept for the next container of its kind, until there is much of it or other kinds need more.
  void limit_idle_memory() {
    constexpr word least_kept = word{1} << 20;
    constexpr word most_kept = word{64} << 20;
    // A trim looks at all spans, so each gives back a good share.
    if (idle_bytes > most_kept) {
      trim(most_kept / 2);
    } else if (idle_bytes <= least_kept) {
      wanted_bytes = 0;
    } else if (wanted_bytes >= std::max(idle_bytes / 8, span_bytes / 256)) {
      trim(std::max(idle_bytes, wanted_bytes + least_kept) - wanted_bytes);
    }
    has_idle_memory_.store(idle_bytes > least_kept, std::memory_order_relaxed);
  }

  std::mutex mutex_;
  std::atomic<bool> has_idle_memory_ = false;
};

namespace {

constinit std::array<arena, 2 * arenas_of_each_owner> arenas;

arena& arena_of(const span& home) { return static_cast<arena&>(*home.accounts); }

}  // namespace

word arena::index() const { return this - arenas.data(); }

arena& first_arena(owner whose) { return arenas[static_cast<word>(whose) * arenas_of_each_owner]; }

arena& join_arena(owner whose) {
  for (;;) {
    arena* quietest = &first_arena(whose);
    int fewest = quietest->threads;
    for (arena& each : std::span(quietest, arenas_of_each_owner)) {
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

std::size_t take_slots(arena& from, word units, std::span<void*> slots) {
  const std::scoped_lock lock(from);
  return from.pools().slabs[units].take(from, from.whose(), units, slots);
}

void give_back_slots(word units, std::span<void* const> slots) {
  for (std::size_t k = 0; k < slots.size();) {
    span* home = &span_at(address_of(slots[k]));
    arena& to = arena_of(*home);
    slab_pool& pool = to.pools().slabs[units];
    const std::scoped_lock lock(to);
    while (k < slots.size()) {
      const word slot = address_of(slots[k]);
      if (slot - home->begin >= home->end - home->begin) home = &span_at(slot);
      if (&arena_of(*home) != &to) break;
      k += pool.give_back(*home, units, slots.subspan(k));
    }
  }
}

word take_room(arena& from, word bytes, word alignment) {
  const std::scoped_lock lock(from);
  return from.pools().gaps.take(from, from.whose(), bytes, alignment);
}

void give_back_room(word begin, word bytes) {
  span& home = span_at(begin);
  const std::scoped_lock lock(arena_of(home));
  arena_of(home).pools().gaps.give_back(home, begin, bytes);
}

bool resize_room(word begin, word old_bytes, word bytes) {
  span& home = span_at(begin);
  const std::scoped_lock lock(arena_of(home));
  return arena_of(home).pools().gaps.resize(home, begin, old_bytes, bytes);
}

void offer_idle_memory(arena& from, word bytes) {
  if (!from.has_idle_memory()) return;
  const std::scoped_lock lock(from);
  from.wanted_bytes += bytes;
}

void trim_all_arenas() {
  for (arena& each : arenas) {
    const std::scoped_lock lock(each);
    each.trim(0);
  }
}

void guard_arenas_in_fork() {
  const auto lock_all = [] {
    for (arena& each : arenas) each.lock();
    has_all_arenas = true;
  };
  const auto unlock_all = [] {
    has_all_arenas = false;
    for (arena& each : arenas) each.unlock_only();
  };
  pthread_atfork(lock_all, unlock_all, unlock_all);
}

}  // namespace ferry::heap
