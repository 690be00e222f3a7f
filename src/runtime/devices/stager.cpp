#include "runtime/devices/stager.hpp"

#include <algorithm>
#include <atomic>
#include <bit>
#include <cstring>
#include <ferry/error.hpp>
#include <future>
#include <thread>

namespace ferry::runtime {
namespace {

constexpr std::size_t usual_slot_bytes = std::size_t{4} << 20;
constexpr std::size_t bytes_worth_a_lane = std::size_t{1} << 20;

std::size_t lanes_for(std::size_t bytes) { return std::min(stager::most_lanes(), bytes / bytes_worth_a_lane); }

}  // namespace

/// Shares one copy out among lanes.
class stager::portions {
 public:
  struct portion {
    std::size_t offset;
    std::size_t bytes;
  };

  /// Into about `count`, unless those are too large for a slot.
  portions(std::size_t bytes, std::size_t count, std::size_t slot_bytes)
      : bytes_(bytes), size_(std::min(std::bit_ceil(bytes / count), slot_bytes)) {}

  /// Empty at the end.
  portion take() {
    const std::size_t offset = std::min(next_.fetch_add(size_), bytes_);
    return {offset, std::min(size_, bytes_ - offset)};
  }

 private:
  std::size_t bytes_;
  std::size_t size_;
  std::atomic<std::size_t> next_ = 0;
};

stager::stager(backend& driver, const device_info& info)
    : driver_(driver), slot_bytes_(std::min(usual_slot_bytes, info.largest_allocation)) {}

stager::lane::lane(backend& driver, std::size_t slot_bytes)
    : driver_(&driver),
      slot_bytes_(slot_bytes),
      slots_{driver.make_staging_slot(slot_bytes), driver.make_staging_slot(slot_bytes)} {}

queue_handle stager::lane::side_queue() {
  if (side_queue_ == nullptr) side_queue_ = driver_->make_side_queue();
  return side_queue_;
}

void stager::lane::upload(queue_handle on, memory_handle to, std::size_t offset, const std::byte* from,
                          portions& work) try {
  for (auto next = work.take(); next.bytes > 0; next = work.take()) {
    slots_[0]->wait();
    std::memcpy(slots_[0]->data(), from + next.offset, next.bytes);
    slots_[0]->start_upload(on, to, offset + next.offset, next.bytes);
    std::swap(slots_[0], slots_[1]);
  }
  for (const auto& slot : slots_) slot->wait();
} catch (const error&) {
  settle();
  throw;
}

void stager::lane::download(queue_handle on, memory_handle from, std::size_t offset, std::byte* to,
                            portions& work) try {
  const auto request = [&](staging_slot& slot) {
    const auto next = work.take();
    if (next.bytes > 0) slot.start_download(on, from, offset + next.offset, next.bytes);
    return next;
  };
  for (auto arriving = request(*slots_[0]); arriving.bytes > 0; std::swap(slots_[0], slots_[1])) {
    const auto following = request(*slots_[1]);
    slots_[0]->wait();
    std::memcpy(to + arriving.offset, slots_[0]->data(), arriving.bytes);
    arriving = following;
  }
} catch (const error&) {
  settle();
  throw;
}

void stager::lane::settle() {
  for (const auto& slot : slots_) {
    try {
      slot->wait();
    } catch (const error&) {  // NOLINT(bugprone-empty-catch): the caller throws the first error
    }
  }
}

void stager::lane::upload(memory_handle to, std::size_t offset, const std::byte* from, std::size_t bytes) {
  portions work(bytes, 1, slot_bytes_);
  upload(side_queue(), to, offset, from, work);
}

void stager::lane::download(memory_handle from, std::size_t offset, std::byte* to, std::size_t bytes) {
  portions work(bytes, 1, slot_bytes_);
  download(side_queue(), from, offset, to, work);
}

std::size_t stager::most_lanes() {
  static const std::size_t lanes = std::clamp(std::thread::hardware_concurrency(), 2U, 12U);
  return lanes;
}

void stager::run_lanes(std::size_t count, const std::function<void(lane&)>& work) {
  const std::scoped_lock lock(mutex_);
  // Pinning a lane's slots takes longer than its share of most copies, so new lanes are made side by side.
  std::vector<std::future<lane>> fresh;
  for (std::size_t k = lanes_.size(); k < count; ++k)
    fresh.push_back(std::async([this] { return lane(driver_, slot_bytes_); }));
  for (std::future<lane>& each : fresh) lanes_.push_back(each.get());

  // Threads of their own, not oneTBB's: these block in the driver. A future waits as it is destroyed.
  std::vector<std::future<void>> helpers;
  for (std::size_t k = 1; k < count; ++k) helpers.push_back(std::async([&, k] { work(lanes_[k]); }));
  work(lanes_.front());
  for (std::future<void>& helper : helpers) helper.get();
}

void stager::pin_ahead() {
  run_lanes(most_lanes(), [](lane& /*own*/) {});
}

void stager::upload(memory_handle to, std::size_t offset, const std::byte* from, std::size_t bytes) {
  const std::size_t lanes = lanes_for(bytes);
  if (lanes < 2) return driver_.upload(to, offset, from, bytes);
  portions work(bytes, 2 * lanes, slot_bytes_);
  run_lanes(lanes, [&](lane& own) { own.upload(driver_.native_queue(), to, offset, from, work); });
}

void stager::download(memory_handle from, std::size_t offset, std::byte* to, std::size_t bytes) {
  const std::size_t lanes = lanes_for(bytes);
  if (lanes < 2) return driver_.download(from, offset, to, bytes);
  portions work(bytes, 2 * lanes, slot_bytes_);
  run_lanes(lanes, [&](lane& own) { own.download(driver_.native_queue(), from, offset, to, work); });
}

}  // namespace ferry::runtime
