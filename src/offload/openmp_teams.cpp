// The functions that the plugin's code calls round OpenMP's loops.
//
// In a region with loops of its own, the threads *meet* at a loop that may go to a device: all wait while the first
// one runs it. They must agree on whether to meet, but a barrier for that would slow every short loop. So whoever
// comes first decides for all. No thread gets past a meeting alone, and so one word can hold all that was decided.

#include <algorithm>
#include <boost/container/small_vector.hpp>

#include "offload/openmp_loop.hpp"

namespace ferry::openmp {
namespace {

using offload::arrival;

struct membership {
  team* joined = nullptr;
  int thread = 0;
  std::uint64_t loops_seen = 0;
};
constinit thread_local membership own;

constexpr std::string_view is_nested = "its region has one thread, lies inside another, or was built without --offload";

/// `latest_loop` is twice the number of the last loop that was decided, plus one if the threads meet there.
bool team_meets_at(loop_site& site) {
  const std::uint64_t loop = 2 * ++own.loops_seen;
  const std::atomic_ref latest(own.joined->latest_loop);
  std::uint64_t known = latest.load(std::memory_order_relaxed);
  if (known < loop) {
    const std::uint64_t decided = loop + (offload::is_wanted(site) ? 1 : 0);
    if (latest.compare_exchange_strong(known, decided, std::memory_order_relaxed)) known = decided;
  }
  return known == loop + 1;
}

outcome meet(const loop_offer& offer) {
  const auto wait_for_all = [&] { offer.barrier(offer.barrier_place, static_cast<int>(offer.barrier_thread)); };
  const std::atomic_ref arrivals(own.joined->arrivals);
  arrival self{&offer, own.thread};
  self.next = static_cast<arrival*>(arrivals.exchange(&self));
  wait_for_all();
  if (own.thread == 0) {
    boost::container::small_vector<arrival*, 64> all;
    for (auto* each = static_cast<arrival*>(arrivals.exchange(nullptr)); each != nullptr; each = each->next)
      all.push_back(each);
    std::ranges::sort(all, {}, &arrival::thread);
    offload::run_arrivals({all.data(), all.size()}, false);
  }
  wait_for_all();
  return self.result;
}

outcome run_alone(const loop_offer& offer, bool is_combined) {
  arrival self{&offer};
  arrival* const team[] = {&self};
  offload::run_arrivals(team, is_combined);
  return self.result;
}

}  // namespace

bool ferry_openmp_is_wanted(loop_site* site, int level) noexcept try {
  if (level != 0) return offload::history_of(*site).decline(is_nested);
  if (offload::is_wanted(*site)) return true;
  offload::history_of(*site).begin_host_run();
  return false;
} catch (const std::exception& cause) {
  offload::end_program(cause);
}

outcome ferry_openmp_offer(loop_offer* offer) noexcept try {
  return run_alone(*offer, true);
} catch (const std::exception& cause) {
  offload::end_program(cause);
}

void ferry_openmp_join(team* joined, int thread, int level) noexcept {
  if (level == 1) own = {joined, thread};
}

outcome ferry_openmp_offer_in_team(loop_offer* offer, int level) noexcept try {
  if (level != 1 || own.joined == nullptr)
    return ferry_openmp_is_wanted(offer->site, level) ? run_alone(*offer, false) : outcome::left_to_host;
  if (team_meets_at(*offer->site)) return meet(*offer);
  if (own.thread == 0) offload::history_of(*offer->site).begin_host_run();
  return outcome::left_to_host;
} catch (const std::exception& cause) {
  offload::end_program(cause);
}

void ferry_openmp_end(loop_site* site) noexcept { offload::history_of(*site).end_host_run(); }

}  // namespace ferry::openmp
