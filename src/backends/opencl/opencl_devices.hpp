#pragma once

#include "backends/backend.hpp"

namespace ferry::runtime {

discovery discover_opencl();

}  // namespace ferry::runtime
