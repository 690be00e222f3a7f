#pragma once

// Keeps memory current and open while the kernel uses it. A signal handler may call `write` in the middle of `malloc`,
// so nothing here allocates.

#include <cstddef>

#include "support/range_set.hpp"

namespace ferry::runtime {

/// Null if no block has any of these addresses. Otherwise pass the result to end_system_call_hold.
void* hold_for_system_call(const void* start, std::size_t bytes, bool writes) noexcept;
void end_system_call_hold(void* held) noexcept;

bool is_held_for_system_call(byte_range addresses) noexcept;

}  // namespace ferry::runtime
