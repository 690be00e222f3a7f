#include "runtime/transfers/host_transfers.hpp"

#include <fmt/format.h>

#include <condition_variable>
#include <ferry/error.hpp>
#include <utility>
#include "support/after_first_write.hpp"

namespace ferry::runtime {

/// Hands out chunks, and lets them launch in order, so that a reduction's bits repeat.
class host_transfers::turns {
 public:
  std::uint64_t take() { return taken_++; }

  /// False if another lane has failed.
  bool in_turn(std::uint64_t chunk, const std::function<void()>& launch) {
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [&] { return next_ == chunk || has_failed_; });
    if (has_failed_) return false;
    launch();
    ++next_;
    changed_.notify_all();
    return true;
  }

  void fail() {
    const std::scoped_lock lock(mutex_);
    has_failed_ = true;
    changed_.notify_all();
  }

 private:
  std::atomic<std::uint64_t> taken_ = 0;
  std::mutex mutex_;
  std::condition_variable changed_;
  std::uint64_t next_ = 0;
  bool has_failed_ = false;
};

bool host_transfers::is_in_place(const region& area) const {
  return device_.is_zero_copy() && area.is_aligned && !(is_undoable_ && !area.writes.empty());
}

void host_transfers::allocate_slots() {
  const std::span<const region> regions = plan_.regions();
  memory_.clear();
  memory_.resize(regions.size() * (stream_ ? stream_->lanes : 1));
  for (std::size_t k = 0; k < memory_.size(); ++k) {
    const std::size_t number = k % regions.size();
    const region& area = regions[number];
    const label purpose = plan_.label_for(area.window);
    if (stream_ && streams(number)) {
      memory_[k] = device_.pool().allocate(stream_->slot_sizes[number], purpose);
    } else if (k == number && is_in_place(area)) {
      memory_[k] =
          device_.pool().wrap(pointer_to(area.window.begin), area.window.size(), !area.writes.empty(), false, purpose);
    } else if (k == number) {
      memory_[k] = device_.pool().allocate(area.copy_size(), purpose);
    }
  }
}

void host_transfers::allocate(bool may_stream) {
  const std::span<const region> regions = plan_.regions();
  if (regions.empty()) return;
  memory_.clear();
  std::uint64_t wanted = 0;
  for (const region& area : regions) wanted += is_in_place(area) ? 0 : area.copy_size() + 64;
  device_.pool().reclaim_room(wanted);
  may_stream &= !device_.is_host() && std::ranges::any_of(regions, [&](const region& area) {
    return !is_in_place(area) || std::cmp_greater(area.window.size(), device_.info().largest_allocation);
  });
  // Other programs may hold some of the device, which shows only when an allocation fails.
  constexpr std::uint64_t least_worth_a_retry = std::uint64_t{64} << 20;
  for (std::uint64_t room = device_.pool().room();; room /= 2) {
    if (may_stream) stream_ = plan_stream(plan_, device_, room, is_undoable_);
    try {
      return allocate_slots();
    } catch (const out_of_memory&) {
      room = std::min(room, wanted);
      if (!may_stream || room < least_worth_a_retry) throw;
    }
  }
}

void host_transfers::upload(const buffer_arguments& arguments) {
  for (std::size_t k = 0; k < plan_.regions().size(); ++k) {
    if (streams(k)) continue;
    region area = plan_.regions()[k];
    if (is_in_place(area)) {
      arguments.bind(plan_.loop(), area, memory_[k].handle(), area.window.begin);
      continue;
    }
    area.overwritten = plan_.overwritten_in(area);
    poison_if_asked(device_, memory_[k].handle(), area.copy_size());
    copies_.emplace_back(plan_, area, device_, memory_[k].handle(), area.base()).bind(arguments);
  }
}

void host_transfers::run_lane(stager::lane* through, std::span<const device_buffer> slots, turns& order,
                              const buffer_arguments& arguments, const std::function<void(const chunk&)>& launch) {
  const tiling& chunks = stream_->chunks;  // NOLINT(bugprone-unchecked-optional-access): only a stream has lanes
  for (std::uint64_t number = order.take(); number < chunks.count(); number = order.take()) {
    const chunk now{chunks[number], number == 0, number + 1 == chunks.count()};
    std::list<region_copy> parts;
    for (std::size_t k = 0; k < slots.size(); ++k) {
      region part = streams(k) ? plan_.part_of(plan_.regions()[k], now.box, true) : region();
      if (part.window.empty()) continue;
      if (poison_if_asked(device_, slots[k].handle(), part.copy_size()) && through != nullptr)
        device_.driver().finish();
      parts.emplace_back(plan_, part, device_, slots[k].handle(), part.base(), through);
    }
    const auto start = [&] {
      for (const region_copy& part : parts) part.bind(arguments);
      launch(now);
    };
    if (!order.in_turn(number, start)) return;
    device_.driver().finish();
    for (const region_copy& part : parts) part.download();
  }
}

void host_transfers::for_each_chunk(const buffer_arguments& arguments,
                                    const std::function<void(const chunk&)>& launch) {
  if (!stream_) return launch({plan_.loop().call().box});
  const std::size_t lanes = stream_->lanes;
  if (is_tracing()) {
    trace_note(device_.id(), "stream", label_of(plan_.loop().call().where),
               fmt::format("{} chunks, {} at a time", stream_->chunks.count(), lanes));
  }
  turns order;
  std::atomic<std::size_t> started = 0;
  const auto work = [&](stager::lane* through) {
    try {
      const std::size_t regions = plan_.regions().size();
      after_first_write([&] {
        run_lane(through, std::span(memory_).subspan(regions * started++, regions), order, arguments, launch);
      });
    } catch (...) {
      order.fail();
      throw;
    }
  };
  if (lanes == 1) return work(nullptr);
  device_.driver().finish();  // queued work may still use the slots' memory
  device_.staging().run_lanes(lanes, [&](stager::lane& own) { work(&own); });
}

void host_transfers::download() {
  for (const region_copy& copy : copies_) copy.download();
  for (std::size_t k = 0; k < plan_.regions().size(); ++k) {
    const region& area = plan_.regions()[k];
    if (!streams(k) && is_in_place(area) && !area.writes.empty())
      device_.driver().publish(memory_[k].handle(), area.window.size());
  }
}

}  // namespace ferry::runtime
