#pragma once

// Extends an array beyond its edges.

#include <cstdint>

#include <ferry/nd/array.hpp>

namespace ferry::nd {

/// What comes after the elements 1 2 3.
enum class padding {
  constant,   ///< v v v v
  edge,       ///< 3 3 3 3
  reflect,    ///< 2 1 2 3
  symmetric,  ///< 3 2 1 1
  wrap,       ///< 1 2 3 1
};

/// `before` and `after` have a width for each axis. The value of a constant padding is cast to the type of x.
array pad(operand x, const shape& before, const shape& after, padding how = padding::constant, operand value = 0);

}  // namespace ferry::nd
