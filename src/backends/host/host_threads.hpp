#pragma once

// The host's threads, which run loops that have native code.

#include <cstdint>
#include <functional>

#include "backends/backend.hpp"

namespace ferry::runtime {

device_info describe_host();

/// Calls `work(from, to)` on pieces of [0, count), on all cores. It passes on the first exception.
void run_on_threads(std::uint64_t count, const std::function<void(std::uint64_t, std::uint64_t)>& work);

}  // namespace ferry::runtime
