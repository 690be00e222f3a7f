#pragma once

// Which iterations of a loop a rank runs, and what they touch.

#include <vector>

#include "mpi/distributed.hpp"
#include "runtime/call/bound_call.hpp"

namespace ferry::mpi {

/// Iterations [from, to), counted in the serial loop's order.
struct iterations {
  std::uint64_t from = 0;
  std::uint64_t to = 0;

  bool empty() const { return from >= to; }
};

/// At most five boxes, in order.
std::vector<detail::index_box> boxes_of(const detail::index_box& whole, iterations run);

/// Null unless the buffer is a ferry::mpi::vector.
distributed* distributed_in(const runtime::bound_call& loop, std::size_t buffer);

/// Those that write this rank's share of the first vector that is written; or else that read it.
iterations own_iterations(const runtime::bound_call& loop, const detail::cluster& ranks);

range_set bytes_read(const runtime::bound_call& loop, std::size_t buffer, iterations run);
range_set bytes_written(const runtime::bound_call& loop, std::size_t buffer, iterations run);

/// A middle part of `own` that reads nothing of other ranks.
iterations interior_of(const runtime::bound_call& loop, iterations own);

}  // namespace ferry::mpi
