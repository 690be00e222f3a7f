#pragma once

// Keeps SIGSEGV unblocked and the heap's handler first, while the program sees its own settings.
//
// Where the program blocks SIGSEGV, the kernel is told to block a reserved real-time signal, the stand-in. So the
// kernel and libc carry the setting into new threads, through handlers and across siglongjmp, as they do for any
// signal.

#include <signal.h>

#include <cstdint>

namespace ferry::heap {

void watch_faults() noexcept;
std::uint64_t handled_signals() noexcept;

/// The mask to give the kernel for one of the program's. It points to `storage`, or is null for null.
const sigset_t* kernel_mask(const sigset_t* mask, sigset_t& storage);

/// For a thread whose mask was not set through a wrapper.
void unblock_faults();

}  // namespace ferry::heap
