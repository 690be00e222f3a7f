#pragma once

// Finds the devices of all back ends, and looks them up by name.

#include <array>
#include <string>
#include <string_view>
#include <vector>

#include "runtime/devices/device_state.hpp"

namespace ferry::runtime {

struct unusable_device {
  std::string id;
  std::string name;
  std::string problem;
};

struct backend_report {
  std::string name;
  std::vector<device_state*> devices;
  std::string advice;
  std::vector<unusable_device> unusable;
};

device_state& host_device();
/// CUDA, then OpenCL. This loads their drivers.
std::array<const backend_report*, 2> backend_reports();
/// Every device, best first.
std::vector<device_state*> all_devices();
/// Those of the drivers that are loaded so far, without the host.
std::vector<device_state*> discovered_devices();

/// Waits for their queues, and leaves what those failed with for the report at exit.
void finish_devices_at_exit() noexcept;

/// The best GPU, or else the host.
device_state& automatic_device();
/// For kernel source: the best GPU, or else the first OpenCL device, or else the host. With `prefers_opencl`, that
/// device comes before a GPU of CUDA's.
device_state& automatic_source_device(bool prefers_opencl);

/// Throws device_error, listing what there is, if nothing matches.
device_state& find_device(std::string_view selector);

}  // namespace ferry::runtime
