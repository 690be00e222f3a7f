// Turns arrays of indices, or a mask, into places in a storage. Gathers and scatters share this step.
#pragma once

#include <vector>

#include <ferry/nd/array.hpp>

namespace ferry::nd {

/// Where the chosen elements of a layout lie. It waits for the device, to check the indices or to count a mask.
array chosen_places(const layout& all, std::vector<operand> indices, int first_axis, const device& home);

}  // namespace ferry::nd
