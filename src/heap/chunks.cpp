#include "heap/chunks.hpp"

#include <pthread.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cerrno>
#include <utility>

#include "heap/glibc.hpp"
#include "heap/hooks.hpp"
#include "heap/wrappers/mappings.hpp"

namespace ferry::heap {

word page_bytes() {
  static constinit std::atomic<word> known = 0;
  if (known.load(std::memory_order_relaxed) == 0) known.store(getpagesize(), std::memory_order_relaxed);
  return known.load(std::memory_order_relaxed);
}

/// All pages of the chunk are advised, since mremap cannot grow a mapping whose parts differ.
void ask_for_huge_pages(void* chunk) {
  const int error = errno;
  const word begin = round_down(address_of(chunk), page_bytes());
  advise(pointer_to(begin), round_up(address_of(chunk) + glibc::usable_bytes(chunk), page_bytes()) - begin,
         MADV_HUGEPAGE);
  errno = error;
}

namespace {

constinit std::atomic<int> keepers = 0;
constinit std::atomic<large_block*> first_waiting = nullptr;

[[gnu::constructor]] void forget_keepers_in_children() {
  pthread_atfork(nullptr, nullptr, [] { keepers = 0; });
}

/// Fresh pages undo what others did to the old ones: the runtime's many small mappings, or a network card's
/// registration.
void release_now(large_block& block) {
  const bool is_the_runtimes = block.shared.block.load() != nullptr;
  if (is_the_runtimes) call_hook(&runtime_hooks::forget, block.shared);
  if (is_the_runtimes || (block.shared.has_escaped && may_cache_registrations())) {
    const int error = errno;
    const word bytes = block.shared.end - block.shared.begin;
    advise(pointer_to(block.shared.begin), bytes, MADV_DONTNEED);  // Libraries that cache registrations watch for it.
    map_zeros(pointer_to(block.shared.begin), bytes, MAP_FIXED);
    errno = error;
  }
  void* chunk = block.chunk;
  remove_large(block);
  glibc::release(chunk);
}

void release_or_leave_waiting(large_block& block) {
  if (!are_mappings_kept()) return release_now(block);
  block.next_waiting = first_waiting;
  while (!first_waiting.compare_exchange_weak(block.next_waiting, &block)) {
  }
}

/// A keeper may start or end at any point of this.
void release_waiting() {
  while (first_waiting.load() != nullptr && !are_mappings_kept()) {
    for (large_block* next = first_waiting.exchange(nullptr); next != nullptr;) {
      release_or_leave_waiting(*std::exchange(next, next->next_waiting));
    }
  }
}

}  // namespace

void release_chunk(large_block& block) {
  block.is_freed = true;
  release_or_leave_waiting(block);
  release_waiting();
}

void count_mappings_kept(int change) noexcept {
  keepers += change;
  release_waiting();
}

bool are_mappings_kept() { return keepers != 0; }

}  // namespace ferry::heap
