#include "support/os/pages.hpp"

#include <dlfcn.h>
#include <gnu/lib-names.h>
#include <linux/futex.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <fstream>
#include <memory>
#include <sstream>
#include <string>

namespace ferry::runtime {
namespace {

/// The C library's own, since the heap's wrappers would take these calls for the program's.
template <class... Argument>
long ask_kernel(long number, Argument... arguments) noexcept {
  static auto* const unwrapped =
      reinterpret_cast<decltype(&syscall)>(dlsym(dlopen(LIBC_SO, RTLD_LAZY | RTLD_NOLOAD), "syscall"));
  return unwrapped(number, (long)arguments...);  // NOLINT(*-casting, *-cstyle-cast): integers and pointers alike
}

constexpr std::int64_t huge_page = std::int64_t{2} << 20;
constexpr int keep_source = 4;  // MREMAP_DONTUNMAP, which older headers lack

/// Counting the mappings is slow, so it is done only when enough has happened for the answer to change.
std::atomic<std::int64_t> steps_until_count = 4096;

void unmap(byte_range pages) {
  if (!pages.empty()) ask_kernel(SYS_munmap, pages.begin, pages.size());
}

/// They lie in their huge pages as `like` do, so that whole huge pages can move between the two. Empty on failure.
byte_range map_fresh_pages(byte_range like) {
  const std::int64_t slack = like.size() >= huge_page ? huge_page : 0;
  const long start = ask_kernel(SYS_mmap, 0, like.size() + slack, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (start == -1) return {};
  const byte_range fresh = moved({0, like.size()}, start + (slack == 0 ? 0 : (like.begin - start) & (huge_page - 1)));
  unmap({start, fresh.begin});
  unmap({fresh.end, start + like.size() + slack});
  if (slack != 0) ask_kernel(SYS_madvise, fresh.begin, fresh.size(), MADV_HUGEPAGE);
  return fresh;
}

/// Moves the memory behind some pages elsewhere, and leaves them mapped. Unlike fresh memory it needs no zeroing, and
/// joins its old mapping when it comes back. Empty before Linux 5.7, or if the pages are several mappings.
byte_range borrow_pages(byte_range pages) {
  const byte_range hint = pages.size() >= huge_page ? map_fresh_pages(pages) : byte_range{};
  unmap(hint);
  const long start =
      ask_kernel(SYS_mremap, pages.begin, pages.size(), pages.size(), MREMAP_MAYMOVE | keep_source, hint.begin);
  return start == -1 ? byte_range{} : moved({0, pages.size()}, start);
}

}  // namespace

std::int64_t page_size() noexcept {
  static const std::int64_t size = sysconf(_SC_PAGESIZE);
  return size;
}

byte_range outer_pages(byte_range addresses) noexcept {
  if (addresses.empty()) return {};
  return {addresses.begin & -page_size(), (addresses.end + page_size() - 1) & -page_size()};
}

range_set outer_pages(const range_set& addresses) {
  range_set pages;
  for (const byte_range& each : addresses) pages.add(outer_pages(each));
  return pages;
}

byte_range inner_pages(byte_range addresses) noexcept {
  return {(addresses.begin + page_size() - 1) & -page_size(), addresses.end & -page_size()};
}

bool protect(byte_range pages, protection wanted) noexcept {
  const int flags = wanted == protection::closed      ? PROT_NONE
                    : wanted == protection::read_only ? PROT_READ
                                                      : PROT_READ | PROT_WRITE;
  steps_until_count -= 2;  // it may split a mapping in three
  return pages.empty() || ask_kernel(SYS_mprotect, pages.begin, pages.size(), flags) == 0;
}

bool are_mappings_scarce() {
  static std::atomic<bool> are_scarce = false;
  if (--steps_until_count > 0) return are_scarce;
  std::int64_t most = 65530;
  std::ifstream("/proc/sys/vm/max_map_count") >> most;
  std::ifstream mappings("/proc/self/maps");
  const std::int64_t room = most / 2 - std::count(std::istreambuf_iterator(mappings), {}, '\n');
  steps_until_count = std::max(room, most / 4);
  return are_scarce = room <= 0;
}

bool refill(byte_range pages, protection after, const std::function<void(std::byte*)>& fill) {
  byte_range scratch = borrow_pages(pages);
  if (scratch.empty()) scratch = map_fresh_pages(pages);
  if (scratch.empty()) return false;
  const auto unmap_scratch = [](const byte_range* left) { unmap(*left); };
  const std::unique_ptr<byte_range, decltype(unmap_scratch)> unless_moved(&scratch);

  if (!protect(scratch, protection::open)) return false;
  fill(pointer_to(scratch.begin));
  if (after != protection::open && !protect(scratch, after)) return false;
  if (ask_kernel(SYS_mremap, scratch.begin, pages.size(), pages.size(), MREMAP_MAYMOVE | MREMAP_FIXED, pages.begin) ==
      -1)
    return false;
  scratch = {};
  return true;
}

void* map_for_pinning(std::size_t bytes) noexcept {
  const byte_range pages = map_fresh_pages(outer_pages({0, static_cast<std::int64_t>(bytes)}));
  if (pages.empty() || !protect(pages, protection::open)) return nullptr;
  ask_kernel(SYS_madvise, pages.begin, pages.size(), MADV_DONTFORK);
  for (std::int64_t page = pages.begin; page < pages.end; page += page_size()) *pointer_to(page) = {};
  return pointer_to(pages.begin);
}

bool is_writable(std::int64_t page) noexcept {
  // This adds zero to the first word, atomically, and wakes nobody.
  std::uint32_t unused = 0;
  return ask_kernel(SYS_futex, &unused, FUTEX_WAKE_OP_PRIVATE, 0, 0, page,
                    FUTEX_OP(FUTEX_OP_ADD, 0, FUTEX_OP_CMP_EQ, 0xfff)) != -1;
}

std::int64_t copy_readable(byte_range from, std::byte* to) noexcept {
  const iovec target{to, static_cast<std::size_t>(from.size())};
  const iovec source{pointer_to(from.begin), target.iov_len};
  return ask_kernel(SYS_process_vm_readv, getpid(), &target, 1, &source, 1, 0);
}

std::optional<std::vector<mapping>> mappings_in(byte_range addresses) {
  std::vector<mapping> found;
  std::ifstream listing("/proc/self/maps");
  if (!listing) return std::nullopt;
  for (std::string line; std::getline(listing, line);) {
    std::uint64_t begin = 0;
    std::uint64_t end = 0;
    char dash = 0;
    std::string rights;
    std::istringstream(line) >> std::hex >> begin >> dash >> end >> rights;
    const byte_range each{static_cast<std::int64_t>(begin), static_cast<std::int64_t>(end)};
    if (each.begin >= addresses.end) break;
    if (!each.overlaps(addresses)) continue;
    const protection access = rights.starts_with("rw")  ? protection::open
                              : rights.starts_with('r') ? protection::read_only
                                                        : protection::closed;
    found.push_back({each, access, rights.ends_with("-p")});
  }
  return found;
}

void wait_while_equal(const void* word, std::uint32_t value) noexcept {
  ask_kernel(SYS_futex, word, FUTEX_WAIT_PRIVATE, value, 0);
}

void wake_waiter(const void* word) noexcept { ask_kernel(SYS_futex, word, FUTEX_WAKE_PRIVATE, 1); }

}  // namespace ferry::runtime
