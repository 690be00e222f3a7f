#pragma once

// Makes large copies between the host and a device at the speed of the bus.

#include <array>
#include <cstddef>
#include <functional>
#include <memory>
#include <mutex>
#include <vector>

#include "backends/backend.hpp"

namespace ferry::runtime {

/// Copies between pageable host memory and a device. A driver does that on one thread, at a fraction of the bus's
/// speed, so large copies go through pinned slots that several threads fill and drain.
class stager {
  class portions;

 public:
  /// One thread's slots. It works on one while the device works on the other.
  class lane {
   public:
    lane(backend& driver, std::size_t slot_bytes);

    // These overlap the main queue's work, and so must touch none of its memory. They wait for the copy.
    void upload(memory_handle to, std::size_t offset, const std::byte* from, std::size_t bytes);
    void download(memory_handle from, std::size_t offset, std::byte* to, std::size_t bytes);

   private:
    friend class stager;

    queue_handle side_queue();
    void upload(queue_handle on, memory_handle to, std::size_t offset, const std::byte* from, portions& work);
    void download(queue_handle on, memory_handle from, std::size_t offset, std::byte* to, portions& work);
    /// After a failure, so that no copy lands in a slot or a buffer that has been used again.
    void settle();

    backend* driver_;
    std::size_t slot_bytes_;
    std::array<std::unique_ptr<staging_slot>, 2> slots_;
    queue_handle side_queue_ = nullptr;
  };

  stager(backend& driver, const device_info& info);

  // In the main queue's order.
  void upload(memory_handle to, std::size_t offset, const std::byte* from, std::size_t bytes);
  void download(memory_handle from, std::size_t offset, std::byte* to, std::size_t bytes);

  static std::size_t most_lanes();
  /// Pins the lanes' slots now, which the first large copy would otherwise wait for.
  void pin_ahead();
  /// Calls `work` on `count` threads at once. It must make its large copies through its lane.
  void run_lanes(std::size_t count, const std::function<void(lane&)>& work);

 private:
  backend& driver_;
  const std::size_t slot_bytes_;
  std::mutex mutex_;
  std::vector<lane> lanes_;
};

}  // namespace ferry::runtime
