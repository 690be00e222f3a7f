#pragma once

// Collective steps by which the ranks check that they make the same call, and fail together if one fails.

#include <ferry/detail/cluster.hpp>
#include <string_view>
#include <vector>

namespace ferry::mpi {

struct proposal {
  std::uint64_t flags = 0;
  std::vector<std::uint64_t> terms;  ///< that all ranks must have alike
};

/// As detail::together, and returns the bitwise or of all ranks' flags. If their terms differ, throws argument_error
/// with the text that `disagreement` gives.
std::uint64_t agree(detail::cluster& ranks, const std::function<proposal()>& work,
                    const std::function<std::string()>& disagreement);

/// By rank. Each may give another number of words.
std::vector<std::vector<std::int64_t>> gather_lists(detail::cluster& ranks, std::vector<std::int64_t> own);

}  // namespace ferry::mpi
