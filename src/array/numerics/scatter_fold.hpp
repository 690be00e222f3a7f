// Scatters in which several values may meet at one element, as those of a histogram do.
#pragma once

#include <cstdint>

#include <ferry/nd/axes.hpp>

namespace ferry::nd {

/// Folds the values, which have the type of `to`, into its storage at these places; a negative place is left out. In
/// row-major order, each `part_length` of them must keep to elements that no other part names.
void fold_at_places(fold how, array& to, const array& places, const array& values, std::int64_t part_length);

}  // namespace ferry::nd
