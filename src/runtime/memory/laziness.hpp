#pragma once

// Whether this process may leave host data on a device, and what it must do about that when it forks, exits or reads
// a clock.

#include <exception>

#include "support/os/signals.hpp"

namespace ferry::runtime {

/// False with FERRY_LAZY=0, and under a sanitizer, Valgrind or a debugger.
bool may_protect_pages();
/// Whether, besides, the heap tells this runtime what becomes of large allocations and spans.
bool has_lazy_heap();

/// The block at this address comes home for good, since code that Ferry cannot watch has got it.
void note_escape(const void* address) noexcept;
/// Whether blocks must keep nothing just now.
bool is_laziness_suspended() noexcept;

/// A child has no driver, and nor have the last exit handlers.
void bring_home_at_fork_and_exit();

/// A loop over host data was left in a queue, so the next reading of a clock must wait for it.
void note_queued_host_loop() noexcept;

[[noreturn]] void abort_for_lost_data(const char* reason) noexcept;

/// For a fetch whose caller cannot be told of an error, and must not see stale bytes.
auto or_abort(const auto& fetch) noexcept {
  try {
    return fetch();
  } catch (const std::exception& failure) {
    abort_for_lost_data(failure.what());
  }
}

}  // namespace ferry::runtime
