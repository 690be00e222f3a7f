#pragma once

// Lists the devices of all OpenCL platforms.

#include "backends/backend.hpp"

namespace ferry::runtime {

discovery discover_opencl();

}  // namespace ferry::runtime
