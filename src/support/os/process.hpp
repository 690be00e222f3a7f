#pragma once

// Tracks the events of the process that drivers do not survive: fork and exit.

namespace ferry::runtime {

/// Call before starting a driver or worker threads. Neither survives a fork.
void watch_for_fork();
/// Whether this is a child of a process that had started them.
bool is_forked() noexcept;

/// Has `drain` run as the process exits, before drivers tear themselves down under queued work.
void drain_at_exit(void (*drain)());
/// Whether drivers are gone, or may be. What they hold is then left to the system.
bool drivers_are_gone() noexcept;

}  // namespace ferry::runtime
