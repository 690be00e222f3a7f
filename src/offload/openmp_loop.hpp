#pragma once

// Runs the iterations of an OpenMP loop on a device, for the threads that have arrived at it.

#include <span>

#include "module/openmp_interface.hpp"
#include "offload/offer.hpp"

namespace ferry::offload {

struct arrival {
  const openmp::loop_offer* offer;
  int thread = 0;
  openmp::outcome result = openmp::outcome::left_to_host;
};

offer_history& history_of(openmp::loop_site& site);
bool is_wanted(openmp::loop_site& site);

/// Sets each one's result. They are in the order of their threads, which wait meanwhile. If `is_combined`, the only one
/// stands for a team of threads that would all start alike.
void run_arrivals(std::span<arrival* const> team, bool is_combined);

}  // namespace ferry::offload
