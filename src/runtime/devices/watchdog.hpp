#pragma once

// Keeps the time for a timeout where the kernel cannot.

#include <cstdint>
#include <thread>

namespace ferry::runtime {

/// For a device that has no clock, and works on the host's memory. While this lives, `is_late` is set once `seconds`
/// have passed since the kernel set `started`. So neither the queue nor the driver's compiler uses up the time.
std::jthread start_watchdog(std::uint64_t& started, std::uint32_t& is_late, double seconds);

}  // namespace ferry::runtime
