#pragma once

// The back end for NVIDIA's GPUs, on the CUDA driver.

#include "backends/backend.hpp"

namespace ferry::runtime {

discovery discover_cuda();

}  // namespace ferry::runtime
