#include "support/os/host_memory.hpp"

#include <fmt/format.h>
#include <sys/mman.h>

#include <atomic>
#include <bit>
#include <cstdlib>
#include <cstring>
#include <ferry/error.hpp>
#include <map>
#include <mutex>
#include <vector>

#include "module/heap_interface.hpp"
#include "support/os/pages.hpp"

namespace ferry::runtime {
namespace {

constexpr std::size_t alignment = 256;
constexpr std::size_t smallest_mapped = std::size_t{256} << 10;

/// Arrays that start alike in their huge pages evict each other from the caches.
std::size_t next_lead() {
  static std::atomic<std::size_t> made = 0;
  return made++ % 16 * 21 * alignment;
}

void* map_untouched(std::size_t bytes) {
  // Not reserved, since a GPU may have more memory than the host.
  void* pages = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  return pages != MAP_FAILED ? pages : nullptr;
}

/// Keeps a few short runs of pages, since arrays come and go faster than the system maps them.
class page_pool {
 public:
  static page_pool& shared() {
    static page_pool& pool = *new page_pool;
    return pool;
  }

  void* take(std::size_t bytes) {
    const std::scoped_lock lock(mutex_);
    std::vector<void*>& idle = idle_[rounded(bytes)];
    if (idle.empty()) {
      idle.reserve(most_idle);  // so that give_back() cannot fail
      return map_untouched(rounded(bytes));
    }
    void* pages = idle.back();
    idle.pop_back();
    return pages;
  }

  void give_back(void* pages, std::size_t bytes) {
    const std::scoped_lock lock(mutex_);
    std::vector<void*>& idle = idle_[rounded(bytes)];
    if (idle.size() < most_idle) return idle.push_back(pages);
    munmap(pages, rounded(bytes));
  }

 private:
  static constexpr std::size_t most_idle = 32;

  static std::size_t rounded(std::size_t bytes) { return std::max<std::size_t>(std::bit_ceil(bytes), page_size()); }

  std::mutex mutex_;
  std::map<std::size_t, std::vector<void*>> idle_;
};

}  // namespace

host_memory::host_memory(std::size_t bytes, kind wanted)
    : bytes_(bytes),
      is_alone_(wanted == kind::own_pages || bytes >= heap::smallest_large),
      lead_(bytes >= smallest_mapped ? next_lead() : 0) {
  if (bytes == 0) return;
  if (bytes >= smallest_mapped) {
    if (void* pages = map_untouched(lead_ + bytes)) {
      madvise(pages, lead_ + bytes, MADV_HUGEPAGE);  // faults would cost more than the loop that first fills it
      data_ = static_cast<std::byte*>(pages) + lead_;
      return;
    }
  } else if (is_alone_) {
    data_ = page_pool::shared().take(bytes);
    if (data_ != nullptr && wanted == kind::zeroed) std::memset(data_, 0, bytes);
    if (data_ != nullptr) return;
  } else if (posix_memalign(&data_, alignment, bytes) == 0) {
    std::memset(data_, 0, bytes);
    return;
  }
  throw out_of_memory(fmt::format("the host has no room for a ferry::vector of {} bytes; use a smaller one", bytes));
}

host_memory::~host_memory() {
  if (bytes_ >= smallest_mapped) {
    munmap(static_cast<std::byte*>(data_) - lead_, lead_ + bytes_);
  } else if (is_alone_ && data_ != nullptr) {
    page_pool::shared().give_back(data_, bytes_);
  } else {
    std::free(data_);
  }
}

}  // namespace ferry::runtime
