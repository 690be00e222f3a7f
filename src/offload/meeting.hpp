#pragma once

// In a region with loops of its own, the threads *meet* at a loop that may go to a device: all wait while the first one
// runs it.
//
// They must agree on whether to meet, but a barrier for that would slow every short loop. So whoever comes first
// decides for all, except that where they met the last time, the others wait for thread 0 to decide. No thread gets
// past a meeting that is still on, and so one word can hold all that was decided.
//
// The program may have no barrier there, and a thread may be kept away by one that waits, as for a lock. So a meeting
// that takes long to gather is called off.

#include <cstdint>

#include "module/openmp_interface.hpp"

namespace ferry::offload {

/// One thread's view of its team.
class team_member {
 public:
  constexpr team_member() = default;
  team_member(openmp::team* joined, int thread) : team_(joined), thread_(thread) {}

  bool has_team() const { return team_ != nullptr; }
  /// Every thread calls it at every loop.
  openmp::outcome arrive(const openmp::loop_offer& offer);

 private:
  openmp::team* team_ = nullptr;
  int thread_ = 0;
  std::uint64_t loops_seen_ = 0;
  bool has_seat_ = false;
};

}  // namespace ferry::offload
