#pragma once

// Works out which iterations each rank runs, and which halos it sends and receives.

#include <map>
#include <vector>

#include "mpi/decomposition.hpp"

namespace ferry::mpi {

/// Who runs what of a loop, and who needs what. It lasts while the loop's sizes stay, whichever vectors it is given.
struct loop_plan {
  struct vector_use {
    range_set reads, writes;  ///< by this rank
    // exchange() fills these.
    std::map<int, range_set> wanted, owed;  ///< from and to each other rank
    range_set written_by_all;
  };

  loop_plan() = default;
  /// Plans for this rank alone. Throws argument_error for a write that is not to its own share.
  loop_plan(const runtime::bound_call& loop, const detail::cluster& ranks, std::span<distributed* const> vectors);

  /// All ranks call this together, to learn what the others read and write.
  void exchange(detail::cluster& ranks, const detail::loop_call& call, std::span<distributed* const> vectors);

  std::vector<std::uint64_t> key;
  iterations own;
  iterations interior;
  std::vector<vector_use> uses;
  bool is_exchanged = false;
};

}  // namespace ferry::mpi
