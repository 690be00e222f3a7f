#pragma once

// Threads that build kernels before any call needs them, on the cores that the program leaves idle.

#include <atomic>
#include <functional>
#include <vector>

#include "backends/backend.hpp"

namespace ferry::runtime {

/// It must not throw, and should give up once `is_cancelled` is set.
using prebuild_job = std::function<void(const std::atomic<bool>& is_cancelled)>;

/// Whether this process may use more than one core, and the device's kernels need none of them.
bool can_build_ahead(const device_info& device);

/// Starts the jobs in order. When the process exits, those that wait are dropped and those that run are cancelled and
/// waited for. That must happen before the driver tears itself down. So either a driver has been loaded by now, or
/// stop_prebuilding_when_main_ends() has been called. `features` are those of the device that they build for.
void prebuild(std::vector<prebuild_job> jobs, const capabilities& features = {});

/// On the main thread, this makes the exit wait before any static object is destroyed, also one that a compiler has
/// made since prebuild().
void stop_prebuilding_when_main_ends();

}  // namespace ferry::runtime
