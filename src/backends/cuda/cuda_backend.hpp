#pragma once

#include "backends/backend.hpp"

namespace ferry::runtime {

discovery discover_cuda();

}  // namespace ferry::runtime
