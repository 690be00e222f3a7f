#include "heap/wrappers/mappings.hpp"

#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>

#include "heap/activation.hpp"
#include "heap/callers.hpp"
#include "heap/hooks.hpp"
#include "heap/segments.hpp"

namespace ferry::heap {
namespace {

FERRY_NEXT(mmap);
FERRY_NEXT(munmap);
FERRY_NEXT(mremap);
FERRY_NEXT(mprotect);
FERRY_NEXT(pkey_mprotect);
FERRY_NEXT(madvise);
FERRY_NEXT(mlock);
FERRY_NEXT(mlock2);

using std::size_t;
using map_function = void*(void*, size_t, int, int, int, off_t);

/// Whether all of a new mapping can be read. Pages past the end of a file cannot, and a device's may have effects.
bool is_readable(size_t bytes, int protection, int flags, int file, off_t offset) {
  // Fixed mappings are often pieces of one object.
  if ((protection & PROT_READ) == 0 || (flags & (MAP_FIXED | MAP_FIXED_NOREPLACE)) != 0) return false;
  if ((flags & MAP_ANONYMOUS) != 0) return true;
  struct stat status{};
  if (fstat(file, &status) != 0 || !S_ISREG(status.st_mode)) return false;
  return status.st_size >= offset && static_cast<size_t>(status.st_size - offset) >= bytes;
}

void* map(void* wanted, size_t bytes, int protection, int flags, int file, off_t offset, const void* caller) {
  if ((flags & MAP_FIXED) != 0) before_changing_pages(address_of(wanted), bytes, caller);
  void* pages = next_mmap.as<map_function>()(wanted, bytes, protection, flags, file, offset);
  if (pages != MAP_FAILED && is_active() && is_in_program(caller) &&
      is_readable(bytes, protection, flags, file, offset)) {
    program_mappings.add({address_of(pages), address_of(pages) + bytes});
  }
  return pages;
}

}  // namespace

void* map_zeros(void* address, size_t bytes, int more_flags) {
  const int flags = MAP_PRIVATE | MAP_ANONYMOUS | more_flags;
  return next_mmap.as<map_function>()(address, bytes, PROT_READ | PROT_WRITE, flags, -1, 0);
}

void unmap(void* address, size_t bytes) { next_munmap.as<int(void*, size_t)>()(address, bytes); }

void advise(void* address, size_t bytes, int advice) {
  next_madvise.as<int(void*, size_t, int)>()(address, bytes, advice);
}

void before_changing_pages(word start, size_t bytes, const void* caller) {
  if (!is_active() || is_ferrys_own_call(caller)) return;
  program_mappings.remove_overlapping({start, start + bytes});
  escape_range(start, bytes);
}

void before_advising(word start, size_t bytes, int advice, const void* caller) {
  constexpr int hints[] = {MADV_NORMAL,   MADV_RANDOM,     MADV_SEQUENTIAL, MADV_WILLNEED,
                           MADV_HUGEPAGE, MADV_NOHUGEPAGE, MADV_DONTDUMP,   MADV_DODUMP};
  if (std::ranges::find(hints, advice) != std::end(hints)) return;
  if (is_active() && !is_ferrys_own_call(caller)) escape_range(start, bytes);
}

FERRY_WRAPPER(void*, mmap, void* wanted, size_t bytes, int protection, int flags, int file, off_t offset) {
  return map(wanted, bytes, protection, flags, file, offset, FERRY_CALLER);
}

FERRY_WRAPPER(void*, mmap64, void* wanted, size_t bytes, int protection, int flags, int file, off_t offset) {
  return map(wanted, bytes, protection, flags, file, offset, FERRY_CALLER);
}

FERRY_WRAPPER(int, munmap, word start, size_t bytes) {
  before_changing_pages(start, bytes, FERRY_CALLER);
  return next_munmap.as<int(word, size_t)>()(start, bytes);
}

FERRY_WRAPPER(void*, mremap, word start, size_t bytes, size_t new_bytes, int flags, word target) {
  before_changing_pages(start, bytes, FERRY_CALLER);
  if ((flags & MREMAP_FIXED) != 0) before_changing_pages(target, new_bytes, FERRY_CALLER);
  return next_mremap.as<void*(word, size_t, size_t, int, ...)>()(start, bytes, new_bytes, flags, target);
}

FERRY_WRAPPER(int, mprotect, word start, size_t bytes, int protection) {
  before_changing_pages(start, bytes, FERRY_CALLER);
  return next_mprotect.as<int(word, size_t, int)>()(start, bytes, protection);
}

FERRY_WRAPPER(int, pkey_mprotect, word start, size_t bytes, int protection, int key) {
  before_changing_pages(start, bytes, FERRY_CALLER);
  return next_pkey_mprotect.as<int(word, size_t, int, int)>()(start, bytes, protection, key);
}

FERRY_WRAPPER(int, madvise, word start, size_t bytes, int advice) {
  before_advising(start, bytes, advice, FERRY_CALLER);
  return next_madvise.as<int(word, size_t, int)>()(start, bytes, advice);
}

FERRY_WRAPPER(int, mlock, word start, size_t bytes) {
  if (is_active() && !is_ferrys_own_call(FERRY_CALLER)) escape_range(start, bytes);
  return next_mlock.as<int(word, size_t)>()(start, bytes);
}

FERRY_WRAPPER(int, mlock2, word start, size_t bytes, unsigned flags) {
  if (is_active() && !is_ferrys_own_call(FERRY_CALLER)) escape_range(start, bytes);
  return next_mlock2.as<int(word, size_t, unsigned)>()(start, bytes, flags);
}

}  // namespace ferry::heap
