// What OpenCL says of its platforms and devices.
#pragma once

#include <ferry/device.hpp>
#include "octave_api.hpp"

namespace ferry::ocl {

struct listed_device {
  int platform_index;
  int device_index;
  std::string type;  ///< GPU, ACC or CPU
  bool has_fp64;
  double version;
  std::string name;
  void* handle;
};

/// Lists the OpenCL devices of all platforms, with the best first.
std::vector<listed_device> list_devices();
octave_scalar_map describe_resources();
/// The cl_device_id of an OpenCL device, which this opens.
void* handle_of(const device& opencl);

}  // namespace ferry::ocl
