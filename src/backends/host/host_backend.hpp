#pragma once

// The host as a back end, for modules that are made at run time.

#include "backends/backend.hpp"

namespace ferry::runtime {

/// Runs modules that have no native code on the host's threads, in groups of one item. Nothing is queued.
std::unique_ptr<backend> open_host();

}  // namespace ferry::runtime
