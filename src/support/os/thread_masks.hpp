#pragma once

// Changes the signal masks of threads that are already running.

namespace ferry::runtime {

/// Unblocks SIGSEGV in each thread of the process. A thread that may have blocked it is interrupted once, as by
/// `setuid`.
void unblock_faults_in_all_threads();

}  // namespace ferry::runtime
