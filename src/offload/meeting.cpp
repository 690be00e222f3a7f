#include "offload/meeting.hpp"

#include <algorithm>
#include <boost/container/small_vector.hpp>
#include <chrono>
#include <thread>

#include "offload/openmp_loop.hpp"
#include "runtime/devices/registry.hpp"
#include "support/clock.hpp"

namespace ferry::offload {
namespace {

constexpr double longest_gathering = 0.1;  // seconds
/// Some tens of microseconds, in which most waits end. A system call would add to each of them.
constexpr int most_spins = 1000;
constexpr std::size_t cache_line = 64;

void pause_in_spin() {
#ifdef __x86_64__
  __builtin_ia32_pause();
#endif
}

/// Where a thread shows that it has come. Each has its own, so that none waits for another's cache line.
struct seat {
  alignas(cache_line) seat* next = nullptr;  ///< in the team's list, which only grows
  alignas(cache_line) std::atomic<std::uint64_t> loop = 0;
  arrival own{};
};

constinit thread_local seat own_seat;

/// One thread's part in the meeting at one loop.
///
/// The team's `latest_loop` is four times the number of the last loop that was decided. It is one more while the
/// threads gather there, and two more while thread 0 runs the loop. Only thread 0 ends that last state, so it may use
/// the others' offers meanwhile. While they gather, any of them may call the meeting off.
class meeting {
 public:
  meeting(openmp::team& team, std::uint64_t number, const openmp::loop_offer& offer)
      : latest_(team.latest_loop), seats_(team.seats), number_(number), off_(4 * number), offer_(offer) {}

  /// Whether this thread should wait there.
  bool is_likely(int thread) {
    std::uint64_t known = latest_.load(std::memory_order_relaxed);
    if (known < off_) {
      offer_history& history = history_of(*offer_.site);
      // Threads that all raced to decide would take turns at one cache line.
      if (thread != 0 && history.was_met()) return true;
      const std::uint64_t decided = is_wanted(*offer_.site) ? gathering() : off_;
      if (decided == off_) history.note_meeting(false);
      if (latest_.compare_exchange_strong(known, decided, std::memory_order_relaxed)) known = decided;
    }
    return known == gathering();
  }

  openmp::outcome attend(int thread, bool has_seat) {
    own_seat.own = {&offer_, thread};
    own_seat.loop.store(number_, std::memory_order_release);
    if (!has_seat) take_seat();
    const double start = runtime::seconds_now();
    for (int spins = is_crowded() ? 0 : most_spins;;) {
      const std::uint64_t state = latest_.load(std::memory_order_acquire);
      if (state == off_ || state > running() || (thread == 0 && lead())) return own_seat.own.result;
      if (spins > 0) {
        --spins;
        pause_in_spin();
        continue;
      }
      const double waited = runtime::seconds_now() - start;
      if (waited > longest_gathering && state != running()) call_off(state);
      // The first thread may be building a kernel, or waiting for a long one.
      constexpr double longest_spin = 2e-3;
      waited < longest_spin ? std::this_thread::yield() : std::this_thread::sleep_for(std::chrono::microseconds(100));
    }
  }

 private:
  std::uint64_t gathering() const { return off_ + 1; }
  std::uint64_t running() const { return off_ + 2; }

  /// Whether a thread that spins may keep another from its core.
  bool is_crowded() const { return offer_.threads > runtime::host_device().info().compute_units; }

  void take_seat() {
    void* first = seats_.load(std::memory_order_relaxed);
    do {
      own_seat.next = static_cast<seat*>(first);
    } while (!seats_.compare_exchange_weak(first, &own_seat, std::memory_order_release, std::memory_order_relaxed));
  }

  /// Runs the loop for the team. Returns false if not all have come, or if the meeting was called off.
  bool lead() {
    boost::container::small_vector<arrival*, 64> all;
    // It does not stop at one that is missing, so that the loads overlap.
    for (auto* each = static_cast<seat*>(seats_.load(std::memory_order_acquire)); each != nullptr; each = each->next) {
      if (each->loop.load(std::memory_order_acquire) == number_) all.push_back(&each->own);
    }
    std::uint64_t expected = gathering();
    if (all.size() != offer_.threads || !latest_.compare_exchange_strong(expected, running())) return false;
    for (const arrival* each : all) __builtin_prefetch(each->offer);
    std::ranges::sort(all, {}, &arrival::thread);
    for (const arrival* each : all) __builtin_prefetch(each->offer->closure);
    history_of(*offer_.site).note_meeting(true);
    run_arrivals({all.data(), all.size()}, false);
    latest_.store(off_, std::memory_order_release);
    return true;
  }

  void call_off(std::uint64_t state) {
    if (!latest_.compare_exchange_strong(state, off_)) return;
    history_of(*offer_.site).note_meeting(false);
    history_of(*offer_.site).sit_out("its threads did not all come to it within 0.1 s");
  }

  const std::atomic_ref<std::uint64_t> latest_;
  const std::atomic_ref<void*> seats_;
  const std::uint64_t number_;
  const std::uint64_t off_;
  const openmp::loop_offer& offer_;
};

}  // namespace

openmp::outcome team_member::arrive(const openmp::loop_offer& offer) {
  meeting here(*team_, ++loops_seen_, offer);
  const openmp::outcome result =
      here.is_likely(thread_) ? here.attend(thread_, std::exchange(has_seat_, true)) : openmp::outcome::left_to_host;
  if (thread_ == 0 && result == openmp::outcome::left_to_host) history_of(*offer.site).begin_host_run();
  return result;
}

}  // namespace ferry::offload
