#pragma once

// The back end for one OpenCL device.

#include <CL/cl.h>

#include "backends/backend.hpp"

namespace ferry::runtime {

std::unique_ptr<backend> open_opencl(cl_device_id device);

}  // namespace ferry::runtime
