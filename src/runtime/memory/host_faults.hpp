#pragma once

// Turns the host's access to a protected page into a fetch. The signal handler only wakes a service thread and waits,
// since a driver cannot be called from a handler.

#include <signal.h>

#include "support/range_set.hpp"

namespace ferry::runtime {

/// Call before a page is protected. False if the thread cannot be started, or if the caller blocks SIGSEGV.
bool serve_faults();

/// From a handler of SIGSEGV. True if the access should be tried again, and false if the fault is the program's own.
bool resolve_fault(const siginfo_t* info, const void* context) noexcept;

/// Like libc's, but once Ferry handles SIGSEGV they change only the action that gets the program's own faults.
int sigaction_behind_ferry(int number, const struct sigaction* action, struct sigaction* old) noexcept;
sighandler_t signal_behind_ferry(int number, sighandler_t handler) noexcept;
/// Like pthread_sigmask, but it never blocks SIGSEGV. A fault would end the process, and reach no handler.
int change_mask_behind_ferry(int how, const sigset_t* given, sigset_t* old) noexcept;

/// Does for all these addresses what a fault does for some pages.
void open_on_service_thread(byte_range addresses, bool writes) noexcept;

}  // namespace ferry::runtime
