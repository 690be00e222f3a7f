#include "support/os/process.hpp"

#include <pthread.h>
#include <unistd.h>

#include <atomic>
#include <cstdlib>

namespace ferry::runtime {
namespace {

std::atomic<bool> forked = false;
std::atomic<bool> exiting = false;
std::atomic<void (*)()> exit_drain = nullptr;

void drain_now() {
  if (!forked) exit_drain.load()();
}

/// The main thread's destructors run before all static ones. An atexit handler would come after those of the objects
/// that a driver's compiler creates later, in the background.
struct main_thread_exit {
  const bool is_main = gettid() == getpid();
  ~main_thread_exit() {
    if (is_main) drain_now();
  }
};

}  // namespace

void watch_for_fork() {
  [[maybe_unused]] static const int registered = pthread_atfork(nullptr, nullptr, [] { forked = true; });
}

bool is_forked() noexcept { return forked.load(std::memory_order_relaxed); }

void drain_at_exit(void (*drain)()) {
  [[maybe_unused]] static const int registered = [drain] {
    exit_drain = drain;
    return std::atexit([] {
      drain_now();
      exiting = true;
    });
  }();
  [[maybe_unused]] static thread_local const main_thread_exit on_exit;
}

bool drivers_are_gone() noexcept { return is_forked() || exiting.load(std::memory_order_relaxed); }

}  // namespace ferry::runtime
