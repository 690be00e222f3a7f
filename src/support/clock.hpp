#pragma once

// The clock for Ferry's own timings.

#include <time.h>

namespace ferry::runtime {

/// Seconds from some fixed moment. It does not go through std::chrono, which the heap takes for the program's own
/// reading, and so would wait for the queue.
inline double seconds_now() noexcept {
  timespec now{};
  clock_gettime(CLOCK_MONOTONIC, &now);
  return static_cast<double>(now.tv_sec) + 1e-9 * static_cast<double>(now.tv_nsec);
}

}  // namespace ferry::runtime
