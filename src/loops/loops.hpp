#pragma once

// A loop, or a part of one, on one device.

#include <cstddef>
#include <functional>
#include <vector>

#include "runtime/call/bound_call.hpp"

namespace ferry::loops {

/// Called once all is built and allocated, and nothing is written yet.
using ready_hook = std::function<void()>;

void run_each(runtime::bound_call& bound, runtime::device_state& device, const ready_hook& when_ready = {});

/// Runs a reduction's module. Without `result` the work stays queued.
void fold_whole(runtime::bound_call& bound, runtime::device_state& device, void* result);

/// Values of a reduction's type, which folded in order give a total.
using partials = std::vector<std::byte>;
inline constexpr std::size_t most_partials_of_a_part = 256;

struct fold_hooks {
  ready_hook when_ready;
  /// For the one part that finishes the reduction, which must not be native. It turns the part's own partials into
  /// those of all `parts`.
  std::function<partials(partials)> collect;
  std::size_t parts = 1;
};

/// With `collect`, the one value is the result, `init` included.
partials fold_part(runtime::bound_call& bound, runtime::device_state& device, const fold_hooks& hooks = {});

}  // namespace ferry::loops
