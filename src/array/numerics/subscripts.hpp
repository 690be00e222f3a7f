// Reads the notation of einsum.
#pragma once

#include <string_view>
#include <vector>

namespace ferry::nd {

/// One for each axis. A letter is its own code, and the axes of an ellipsis count down to -1.
using axis_labels = std::vector<int>;

struct einsum_labels {
  std::vector<axis_labels> operands;
  axis_labels result;
};

/// Throws argument_error unless the text suits operands of these ranks.
einsum_labels parse_subscripts(std::string_view text, const std::vector<int>& ranks);

}  // namespace ferry::nd
