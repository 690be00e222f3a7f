#include "backends/host/exit_gate.hpp"

#include <unistd.h>

#include <chrono>
#include <cstdlib>
#include <ctime>
#include <thread>
#include <utility>

#include "support/os/process.hpp"

namespace ferry::runtime {
namespace {

[[noreturn]] void sleep_for_ever() {
  while (true) pause();
}

/// glibc lets a second call of `exit` take up the handlers that are left.
void exit_on_new_thread(int status, void* /*unused*/) {
  std::thread([status] { std::exit(status); }).detach();
  sleep_for_ever();
}

}  // namespace

struct exit_gate::thread_state {
  exit_gate* inside = nullptr;

  ~thread_state() {
    // A body that forks leaves the other pieces in its parent.
    if (exit_gate* gate = std::exchange(inside, nullptr); gate != nullptr && !is_forked()) gate->close();
  }
};

exit_gate::thread_state& exit_gate::this_thread() {
  static thread_local thread_state own;
  return own;
}

exit_gate::passage::passage(exit_gate& gate) : outer_(std::exchange(this_thread().inside, &gate)) { ++gate.running_; }

exit_gate::passage::~passage() { --std::exchange(this_thread().inside, outer_)->running_; }

void exit_gate::close() {
  const bool is_first = !is_closed_.exchange(true);
  --running_;
  if (!is_first) sleep_for_ever();
  // oneTBB's static destructor crashes if it runs on one of oneTBB's workers, so the exit moves to a new thread. This
  // handler runs first, since it is registered last, and `on_exit` gives it the status.
  if (std::this_thread::get_id() != owner_) on_exit(exit_on_new_thread, nullptr);

  // The others may be waiting for a lock that this thread holds. Then the process falls idle, or else spins for ever.
  constexpr std::chrono::milliseconds nap_time(10);
  constexpr int naps_in_round = 20;
  constexpr int most_rounds = 150;
  constexpr std::clock_t idle_time = CLOCKS_PER_SEC / 200;
  for (int round = 0; round < most_rounds; ++round) {
    const std::clock_t before = std::clock();
    for (int nap = 0; nap < naps_in_round && running_ > 0; ++nap) std::this_thread::sleep_for(nap_time);
    if (running_ == 0 || std::clock() - before < idle_time) return;
  }
}

}  // namespace ferry::runtime
