#pragma once

// Proves a dependence by finding two iterations that have it.

#include <array>
#include <optional>

#include "runtime/dependences/call_accesses.hpp"

namespace ferry::runtime {

/// Two iterations that are sure to touch one place, in a way that makes their order matter.
struct witness {
  using iteration = std::array<module::wide, 3>;

  iteration of_store;
  iteration of_other;
};

/// It tries a few iterations of each access, and searches the other's for a match, so it may miss one. Each evaluation
/// of an access is taken from `budget`.
std::optional<witness> find_witness(const access_pair& pair, const call_values& call, int& budget);

}  // namespace ferry::runtime
