#pragma once

// Keeps the program's signal handlers off threads that they may come to wait for.

#include <signal.h>

#include <optional>

#include "support/os/allocations.hpp"

namespace ferry::runtime {

/// Threads that start while it lives inherit a mask that blocks all but faults. The program's handlers and its
/// `sigwait` expect only its own threads.
class signals_blocked {
 public:
  signals_blocked() noexcept;
  signals_blocked(const signals_blocked&) = delete;
  signals_blocked& operator=(const signals_blocked&) = delete;
  ~signals_blocked();

 private:
  library_scope allocations_;
  sigset_t outer_{};
};

/// Marks a thread that may be inside a driver. Its readings of a clock are then not the program's, and the program's
/// signal handlers are put off, since one that touched a closed page would wait for this thread.
class runtime_scope {
 public:
  runtime_scope() noexcept;
  runtime_scope(const runtime_scope&) = delete;
  runtime_scope& operator=(const runtime_scope&) = delete;
  ~runtime_scope();

  static bool has_this_thread() noexcept;
  /// Until a page may be closed, no handler needs to be put off.
  static void start_putting_off_signals() noexcept;

 private:
  library_scope allocations_;
  std::optional<sigset_t> outer_mask_;
};

}  // namespace ferry::runtime
