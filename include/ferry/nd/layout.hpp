#pragma once

// An array's shape, and where its elements lie in memory.

#include <cstdint>
#include <string>
#include <vector>

#include <ferry/detail/standard_library.hpp>

namespace ferry::nd {

using shape = std::vector<std::int64_t>;

inline constexpr int most_dimensions = 64;

/// Where each element lies, counted in elements.
struct layout {
  nd::shape shape;
  std::vector<std::int64_t> strides;
  std::int64_t offset = 0;

  friend bool operator==(const layout&, const layout&) = default;
};

/// Throws argument_error for a negative or an overlong size.
std::int64_t count_of(const shape& sizes);
/// The last index is the fastest.
layout row_major(shape sizes);
layout column_major(shape sizes);
/// Throws argument_error if they do not broadcast.
shape broadcast(const shape& a, const shape& b);
/// "(2, 3)"
std::string to_string(const shape& sizes);

}  // namespace ferry::nd
