#pragma once

#include <array>
#include <cstddef>
#include <functional>
#include <memory>
#include <mutex>
#include <vector>

#include "runtime/backends/backend.hpp"

namespace ferry::runtime {

/// Copies between pageable host memory and a device. A driver does that on one thread, at a fraction of the bus's
/// speed, so large copies go through pinned slots that several threads fill and drain.
class stager {
 public:
  explicit stager(backend& driver) : driver_(driver) {}

  void upload(memory_handle to, std::size_t offset, const std::byte* from, std::size_t bytes);
  void download(memory_handle from, std::size_t offset, std::byte* to, std::size_t bytes);

 private:
  /// One thread works on one slot while the device works on the other.
  using lane = std::array<std::unique_ptr<staging_slot>, 2>;
  class chunk_queue;

  void run_lanes(std::size_t bytes, const std::function<void(lane&, chunk_queue&)>& work);

  backend& driver_;
  std::mutex mutex_;
  std::vector<lane> lanes_;
};

}  // namespace ferry::runtime
