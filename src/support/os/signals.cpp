#include "support/os/signals.hpp"

#include <atomic>

namespace ferry::runtime {
namespace {

std::atomic<bool> puts_off_signals = false;
thread_local int runtime_depth = 0;

}  // namespace

signals_blocked::signals_blocked() noexcept {
  sigset_t all;
  sigfillset(&all);
  for (const int fault : {SIGSEGV, SIGBUS, SIGFPE, SIGILL}) sigdelset(&all, fault);
  pthread_sigmask(SIG_BLOCK, &all, &outer_);
}

signals_blocked::~signals_blocked() {
  // Another thread may have unblocked SIGSEGV here in the meantime, and it must stay so.
  sigset_t present;
  pthread_sigmask(SIG_BLOCK, nullptr, &present);
  if (sigismember(&present, SIGSEGV) == 0) sigdelset(&outer_, SIGSEGV);
  pthread_sigmask(SIG_SETMASK, &outer_, nullptr);
}

runtime_scope::runtime_scope() noexcept {
  const std::uint64_t handled = runtime_depth == 0 && puts_off_signals ? ferry_heap()->handled_signals() : 0;
  if (handled != 0) {
    sigset_t put_off;
    sigemptyset(&put_off);
    for (int bit = 0; bit < 64; ++bit) {
      if ((handled >> bit & 1) != 0) sigaddset(&put_off, bit + 1);
    }
    pthread_sigmask(SIG_BLOCK, &put_off, &outer_mask_.emplace());
  }
  ++runtime_depth;
}

runtime_scope::~runtime_scope() {
  --runtime_depth;
  if (outer_mask_) pthread_sigmask(SIG_SETMASK, &*outer_mask_, nullptr);
}

bool runtime_scope::has_this_thread() noexcept { return runtime_depth > 0; }

void runtime_scope::start_putting_off_signals() noexcept { puts_off_signals = ferry_heap() != nullptr; }

}  // namespace ferry::runtime
