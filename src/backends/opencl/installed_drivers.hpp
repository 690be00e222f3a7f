#pragma once

// Says why an OpenCL driver that is installed gives no platform, which the loader keeps to itself.

#include <string>
#include <vector>

namespace ferry::runtime {

/// A sentence with cause and cure for each registered driver that does not load. Call it once the loader has tried.
std::vector<std::string> problems_of_registered_drivers();

/// Whether NVIDIA's library is there, registered or not.
bool has_nvidia_opencl_library();

}  // namespace ferry::runtime
