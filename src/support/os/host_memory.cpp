#include "support/os/host_memory.hpp"

#include <fmt/format.h>
#include <sys/mman.h>

#include <atomic>
#include <cstdlib>
#include <cstring>
#include <ferry/error.hpp>

namespace ferry::runtime {
namespace {

constexpr std::size_t alignment = 256;
constexpr std::size_t smallest_mapped = std::size_t{256} << 10;

/// Arrays that start alike in their huge pages evict each other from the caches.
std::size_t next_lead() {
  static std::atomic<std::size_t> made = 0;
  return made++ % 16 * 21 * alignment;
}

}  // namespace

host_memory::host_memory(std::size_t bytes) : bytes_(bytes), lead_(bytes >= smallest_mapped ? next_lead() : 0) {
  if (bytes == 0) return;
  if (bytes >= smallest_mapped) {
    // Not reserved, since a GPU may have more memory than the host.
    void* pages =
        mmap(nullptr, lead_ + bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (pages != MAP_FAILED) {
      madvise(pages, lead_ + bytes, MADV_HUGEPAGE);  // faults would cost more than the loop that first fills it
      data_ = static_cast<std::byte*>(pages) + lead_;
      return;
    }
  } else if (posix_memalign(&data_, alignment, bytes) == 0) {
    std::memset(data_, 0, bytes);
    return;
  }
  throw out_of_memory(fmt::format("the host has no room for a ferry::vector of {} bytes; use a smaller one", bytes));
}

host_memory::~host_memory() {
  if (bytes_ >= smallest_mapped) {
    munmap(static_cast<std::byte*>(data_) - lead_, lead_ + bytes_);
  } else {
    std::free(data_);
  }
}

}  // namespace ferry::runtime
