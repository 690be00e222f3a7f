#include "runtime/stager.hpp"

#include <algorithm>
#include <atomic>
#include <bit>
#include <cstring>
#include <future>
#include <thread>

namespace ferry::runtime {
namespace {

constexpr std::size_t slot_bytes = std::size_t{4} << 20;
constexpr std::size_t bytes_worth_a_lane = std::size_t{1} << 20;
constexpr std::size_t smallest_staged = 2 * bytes_worth_a_lane;
constexpr std::size_t most_lanes = 12;

struct chunk {
  std::size_t offset;
  std::size_t bytes;
};

}  // namespace

class stager::chunk_queue {
 public:
  chunk_queue(std::size_t bytes, std::size_t lanes)
      : bytes_(bytes), size_(std::min(slot_bytes, std::bit_ceil(bytes / (2 * lanes)))) {}

  /// Empty at the end.
  chunk take() {
    const std::size_t offset = std::min(next_.fetch_add(size_), bytes_);
    return {offset, std::min(size_, bytes_ - offset)};
  }

 private:
  std::size_t bytes_;
  std::size_t size_;
  std::atomic<std::size_t> next_ = 0;
};

void stager::run_lanes(std::size_t bytes, const std::function<void(lane&, chunk_queue&)>& work) {
  const std::size_t cores = std::max(1U, std::thread::hardware_concurrency());
  const std::size_t count = std::min({most_lanes, cores, bytes / bytes_worth_a_lane});
  const std::scoped_lock lock(mutex_);
  while (lanes_.size() < count) {
    lanes_.push_back({driver_.make_staging_slot(slot_bytes), driver_.make_staging_slot(slot_bytes)});
  }
  chunk_queue chunks(bytes, count);
  // Threads of their own, not oneTBB's: these block in the driver. A future waits as it is destroyed.
  std::vector<std::future<void>> helpers;
  for (std::size_t k = 1; k < count; ++k) helpers.push_back(std::async([&, k] { work(lanes_[k], chunks); }));
  work(lanes_.front(), chunks);
  for (std::future<void>& helper : helpers) helper.get();
}

void stager::upload(memory_handle to, std::size_t offset, const std::byte* from, std::size_t bytes) {
  if (bytes < smallest_staged) {
    driver_.upload(to, offset, from, bytes);
    return;
  }
  run_lanes(bytes, [&](lane& slots, chunk_queue& chunks) {
    for (chunk next = chunks.take(); next.bytes > 0; next = chunks.take()) {
      slots[0]->wait();
      std::memcpy(slots[0]->data(), from + next.offset, next.bytes);
      slots[0]->start_upload(to, offset + next.offset, next.bytes);
      std::swap(slots[0], slots[1]);
    }
    for (const auto& slot : slots) slot->wait();
  });
}

void stager::download(memory_handle from, std::size_t offset, std::byte* to, std::size_t bytes) {
  if (bytes < smallest_staged) {
    driver_.download(from, offset, to, bytes);
    return;
  }
  run_lanes(bytes, [&](lane& slots, chunk_queue& chunks) {
    const auto request = [&](staging_slot& slot) {
      const chunk next = chunks.take();
      if (next.bytes > 0) slot.start_download(from, offset + next.offset, next.bytes);
      return next;
    };
    for (chunk arriving = request(*slots[0]); arriving.bytes > 0; std::swap(slots[0], slots[1])) {
      const chunk following = request(*slots[1]);
      slots[0]->wait();
      std::memcpy(to + arriving.offset, slots[0]->data(), arriving.bytes);
      arriving = following;
    }
  });
}

}  // namespace ferry::runtime
