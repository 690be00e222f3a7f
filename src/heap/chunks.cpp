#include "heap/chunks.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include <cerrno>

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

bool needs_fresh_pages(const large_block& block) {
  return block.shared.block.load() != nullptr || (block.shared.has_escaped && may_cache_registrations());
}

void release_chunk(large_block& block, bool with_fresh_pages) {
  if (block.shared.block.load() != nullptr) call_hook(&runtime_hooks::forget, block.shared);
  if (with_fresh_pages) {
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

}  // namespace ferry::heap
