#include "runtime/memory/watched_frees.hpp"

#include <algorithm>
#include <array>
#include <atomic>
#include <cstdlib>

#include "runtime/memory/laziness.hpp"
#include "support/os/pages.hpp"

namespace ferry::runtime {
namespace {

/// Each free in the process looks here, so it takes no lock and reads one cache line.
std::array<std::atomic<std::int64_t>, 8>& bucket_of(std::int64_t address) {
  alignas(64) static constinit std::array<std::array<std::atomic<std::int64_t>, 8>, 1024> buckets{};
  return buckets[(static_cast<std::uint64_t>(address) * 0x9e3779b97f4a7c15) >> 54];
}

bool replace_in_bucket(std::int64_t address, std::int64_t old, std::int64_t now) {
  return std::ranges::any_of(bucket_of(address), [&](std::atomic<std::int64_t>& slot) {
    std::int64_t expected = old;
    return slot.load(std::memory_order_relaxed) == old && slot.compare_exchange_strong(expected, now);
  });
}

void open_if_watched(const void* address) {
  if (address != nullptr && unwatch_free(address_of(address))) note_escape(address);
}

}  // namespace

bool watch_free(std::int64_t address) noexcept {
  return replace_in_bucket(address, address, address) || replace_in_bucket(address, 0, address);
}

bool unwatch_free(std::int64_t address) noexcept { return replace_in_bucket(address, address, 0); }

void free_watched(void* address) noexcept {
  open_if_watched(address);
  std::free(address);
}

void* realloc_watched(void* address, std::size_t bytes) noexcept {
  open_if_watched(address);
  return std::realloc(address, bytes);
}

}  // namespace ferry::runtime
