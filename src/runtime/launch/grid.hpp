#pragma once

// Chooses the size of a group for a launch whose caller gave none.

#include <ferry/detail/group_shape.hpp>

namespace ferry::runtime {

/// Gives the shape a group that divides its items, and has at most this many.
void pick_group(detail::group_shape& shape, std::uint64_t most);

}  // namespace ferry::runtime
