#pragma once

// Arrays of random integers, which are the same on every device.

#include <cstdint>

#include <ferry/nd/array.hpp>
#include <ferry/random.hpp>

namespace ferry::nd {

/// From `lowest` to `highest`, both included, and each equally likely. They have the type of `lowest`, which is bool or
/// an integer.
array random_integers(random::philox& stream, shape sizes, const scalar& lowest, const scalar& highest,
                      const device& home = {});
/// The int64s from 0 to `count - 1`, in a random order.
array random_permutation(random::philox& stream, std::int64_t count, const device& home = {});

}  // namespace ferry::nd
