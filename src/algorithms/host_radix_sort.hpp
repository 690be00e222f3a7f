#pragma once

// The radix sort of the host's threads.

#include <ferry/detail/job.hpp>

namespace ferry::algorithms {

/// As the CPU's shape of radix_sort.cl, in native code, so that sorting needs no compiler.
void radix_sort_on_host(const detail::sequence& keys, dtype type, bool descending, const detail::sequence& values,
                        std::uint64_t count);

}  // namespace ferry::algorithms
