#pragma once

// The half of the dependence test that looks for a proof that iterations cannot meet.

#include "runtime/dependences/call_accesses.hpp"

namespace ferry::runtime {

/// Whether it is proved that two different iterations never touch one byte through these accesses.
bool are_independent(const access_pair& pair, const call_values& call);

}  // namespace ferry::runtime
