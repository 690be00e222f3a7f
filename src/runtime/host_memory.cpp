#include "runtime/host_memory.hpp"

#include <fmt/format.h>
#include <sys/mman.h>

#include <cstdlib>
#include <cstring>
#include <ferry/error.hpp>

namespace ferry::runtime {
namespace {

constexpr std::size_t alignment = 256;
constexpr std::size_t smallest_mapped = std::size_t{256} << 10;

}  // namespace

host_memory::host_memory(std::size_t bytes) : bytes_(bytes) {
  if (bytes == 0) return;
  if (bytes >= smallest_mapped) {
    // Not reserved, since a GPU may have more memory than the host.
    data_ = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (data_ != MAP_FAILED) {
      madvise(data_, bytes, MADV_HUGEPAGE);  // faults would cost more than the loop that first fills it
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
    munmap(data_, bytes_);
  } else {
    std::free(data_);
  }
}

}  // namespace ferry::runtime
