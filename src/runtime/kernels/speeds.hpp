#pragma once

// Shares a loop among a group's devices by the speeds that earlier calls showed.

#include <cstdint>
#include <map>
#include <mutex>
#include <span>
#include <vector>

namespace ferry::runtime {

class device_state;

/// How fast one loop has run on each device of a group.
class speeds {
 public:
  /// Where each device's share of `count` ends. They are equal until all have been timed.
  std::vector<std::uint64_t> split(std::span<const device_state* const> devices, std::uint64_t count);
  void record(const device_state* device, std::uint64_t iterations, double seconds);

 private:
  std::mutex mutex_;
  std::map<const device_state*, double> known_;  ///< iterations a second; zero after only the first call, which builds
};

}  // namespace ferry::runtime
