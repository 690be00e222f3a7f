#pragma once

// The back end for one OpenCL device.

#include "backends/backend.hpp"
#include "backends/opencl/loader.hpp"

namespace ferry::runtime {

std::unique_ptr<backend> open_opencl(cl_device_id device);

}  // namespace ferry::runtime
