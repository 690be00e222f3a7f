#pragma once

// Runs a call's native code on the host's threads.

#include <ferry/detail/loop_call.hpp>
#include <functional>
#include <vector>

#include "runtime/call/bound_call.hpp"

namespace ferry::runtime {

/// Makes what the call touches current on the host, and what it writes stale elsewhere. Keep the result until the
/// call has ended.
[[nodiscard]] std::vector<block_hold> bring_to_host(const bound_call& loop);

/// Runs a call on the host's threads. It puts the captured vectors in place, hands `work` the form of the body to
/// run, and turns any exception of the body into a kernel_error.
void run_on_host(const bound_call& loop, const std::function<void(detail::host_function)>& work);

/// As run_on_threads, for `count` equal parts of a loop's iterations. A short loop stays on this thread, since waking
/// the others would take longer.
void share_out(const bound_call& loop, std::uint64_t count,
               const std::function<void(std::uint64_t, std::uint64_t)>& work);

}  // namespace ferry::runtime
