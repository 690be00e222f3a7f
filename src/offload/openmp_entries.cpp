// The functions that the plugin's code calls round OpenMP's loops.

#include "offload/meeting.hpp"
#include "offload/openmp_loop.hpp"

namespace ferry::openmp {
namespace {

constinit thread_local offload::team_member own;

constexpr std::string_view is_nested = "its region has one thread, lies inside another, or was built without --offload";

outcome run_alone(const loop_offer& offer, bool is_combined) {
  offload::arrival self{&offer};
  offload::arrival* const team[] = {&self};
  offload::run_arrivals(team, is_combined);
  if (self.result == outcome::left_to_host) offload::history_of(*offer.site).begin_host_run();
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
  if (level == 1 && own.has_team()) return own.arrive(*offer);
  return ferry_openmp_is_wanted(offer->site, level) ? run_alone(*offer, false) : outcome::left_to_host;
} catch (const std::exception& cause) {
  offload::end_program(cause);
}

void ferry_openmp_end(loop_site* site) noexcept { offload::history_of(*site).end_host_run(); }

}  // namespace ferry::openmp
