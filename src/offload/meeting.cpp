#include "offload/meeting.hpp"

#include <algorithm>
#include <boost/container/small_vector.hpp>
#include <chrono>
#include <mutex>
#include <thread>

#include "offload/openmp_loop.hpp"
#include "runtime/devices/registry.hpp"
#include "support/clock.hpp"

namespace ferry::offload {
namespace {

using arrivals = boost::container::small_vector<arrival*, 64>;

constexpr double longest_gathering = 0.1;  // seconds

/// Some tens of microseconds, in which most waits end. A system call would add to each of them.
constexpr int most_spins = 1000;

/// `latest_loop` is twice the number of the last loop that was decided, plus one while the threads are to meet there.
class meeting {
 public:
  meeting(openmp::team& team, std::uint64_t number, const openmp::loop_offer& offer)
      : team_(team), latest_(team.latest_loop), count_(team.arrived), off_(2 * number), offer_(offer) {}

  bool is_wanted_by_first() {
    std::uint64_t known = latest_.load(std::memory_order_relaxed);
    if (known < off_) {
      const std::uint64_t decided = off_ + (is_wanted(*offer_.site) ? 1 : 0);
      if (latest_.compare_exchange_strong(known, decided, std::memory_order_relaxed)) known = decided;
    }
    return known == off_ + 1;
  }

  /// Returns once `self` has its result.
  void attend(arrival& self) {
    if (!enter(self)) return;
    const double start = runtime::seconds_now();
    for (int spins = is_crowded() ? 0 : most_spins; !self.may_leave.load(std::memory_order_acquire);) {
      if (self.thread == 0 && count_ == offer_.threads && lead()) return;
      if (spins > 0) {
        --spins;
        __builtin_ia32_pause();
        continue;
      }
      const double waited = runtime::seconds_now() - start;
      if (waited > longest_gathering) call_off();
      // The first thread may be building a kernel, or waiting for a long one.
      constexpr double longest_spin = 2e-3;
      waited < longest_spin ? std::this_thread::yield() : std::this_thread::sleep_for(std::chrono::microseconds(100));
    }
  }

  // The lock guards the list of arrivals. It is held for a few instructions.
  void lock() {
    const std::atomic_ref is_locked(team_.is_locked);
    for (int spins = 0; is_locked.load(std::memory_order_relaxed) != 0 || is_locked.exchange(1) != 0; ++spins)
      spins < most_spins ? __builtin_ia32_pause() : std::this_thread::yield();
  }
  void unlock() { std::atomic_ref(team_.is_locked).store(0, std::memory_order_release); }

 private:
  /// Whether a thread that spins may keep another from its core.
  bool is_crowded() const { return offer_.threads > runtime::host_device().info().compute_units; }

  bool enter(arrival& self) {
    const std::scoped_lock guard(*this);
    if (latest_ != off_ + 1) return false;
    self.next = static_cast<arrival*>(std::exchange(team_.arrivals, &self));
    ++count_;
    return true;
  }

  /// Ends the gathering, if it is still on and is as complete as asked. Returns those who have come.
  arrivals close(bool is_complete) {
    const std::scoped_lock guard(*this);
    arrivals all;
    if (latest_ != off_ + 1 || (count_ == offer_.threads) != is_complete) return all;
    for (auto* each = static_cast<arrival*>(std::exchange(team_.arrivals, nullptr)); each != nullptr; each = each->next)
      all.push_back(each);
    count_ = 0;
    latest_ = off_;
    return all;
  }

  static void dismiss(const arrivals& all) {
    for (arrival* each : all) each->may_leave.store(true, std::memory_order_release);
  }

  bool lead() {
    arrivals all = close(true);
    if (all.empty()) return false;
    std::ranges::sort(all, {}, &arrival::thread);
    run_arrivals({all.data(), all.size()}, false);
    dismiss(all);
    return true;
  }

  void call_off() {
    const arrivals all = close(false);
    if (!all.empty()) history_of(*offer_.site).sit_out("its threads did not all come to it within 0.1 s");
    dismiss(all);
  }

  openmp::team& team_;
  const std::atomic_ref<std::uint64_t> latest_;
  const std::atomic_ref<std::uint64_t> count_;
  const std::uint64_t off_;
  const openmp::loop_offer& offer_;
};

}  // namespace

openmp::outcome team_member::arrive(const openmp::loop_offer& offer) {
  meeting here(*team_, ++loops_seen_, offer);
  arrival self{&offer, thread_};
  if (here.is_wanted_by_first()) here.attend(self);
  if (thread_ == 0 && self.result == openmp::outcome::left_to_host) history_of(*offer.site).begin_host_run();
  return self.result;
}

}  // namespace ferry::offload
