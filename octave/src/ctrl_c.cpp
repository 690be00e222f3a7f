// Octave takes SIGINT with sigwait, so the runtime's handler never runs. All that shows of it is a flag of Octave's.
#include "ctrl_c.hpp"

#include <atomic>
#include <chrono>
#include <thread>
#include <type_traits>
#include <utility>

#include "octave_api.hpp"

namespace ferry::ocl {
namespace {

std::atomic<int> open_calls = 0;
std::atomic<bool> is_watch_awake = false;  // so that a run of short calls seldom has to wake it
void (*octaves_signal_hook)() = nullptr;

/// Later Octaves declare their state as atomic, and earlier ones do not.
template <class State>
int read_atomically(State& state) {
  if constexpr (std::is_integral_v<State>) {
    return std::atomic_ref(state).load();
  } else {
    return state.load();
  }
}

void pass_on_ctrl_c() {
  if (read_atomically(octave_interrupt_state) > 0) runtime::note_interrupt();
}

/// During a call, Octave's thread may be waiting for the very kernel that must stop.
[[noreturn]] void watch_during_calls() {
  for (;;) {
    is_watch_awake.wait(false);
    std::this_thread::sleep_for(std::chrono::milliseconds(50));
    pass_on_ctrl_c();
    is_watch_awake = false;
    if (open_calls > 0) is_watch_awake = true;
  }
}

/// Between calls, Octave runs this before it clears the flag. A kernel may still be queued then.
void on_octaves_signal() {
  pass_on_ctrl_c();
  if (octaves_signal_hook != nullptr) octaves_signal_hook();
}

}  // namespace

stoppable_call::stoppable_call() {
  [[maybe_unused]] static const bool is_watched = [] {
    std::thread(watch_during_calls).detach();
    return true;
  }();
  // Octave sets its hook again when it comes to the prompt.
  if (octave_signal_hook != on_octaves_signal)
    octaves_signal_hook = std::exchange(octave_signal_hook, on_octaves_signal);
  ++open_calls;
  if (!is_watch_awake.exchange(true)) is_watch_awake.notify_one();
}

stoppable_call::~stoppable_call() { --open_calls; }

}  // namespace ferry::ocl
