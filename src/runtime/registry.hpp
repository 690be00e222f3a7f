#pragma once

#include <array>
#include <string>
#include <string_view>
#include <vector>

#include "runtime/device_state.hpp"

namespace ferry::runtime {

struct backend_report {
  std::string name;
  std::vector<device_state*> devices;
  std::string advice;
};

device_state& host_device();
/// CUDA, then OpenCL. This loads their drivers.
std::array<const backend_report*, 2> backend_reports();
/// Every device, best first.
std::vector<device_state*> all_devices();
/// Those of the drivers that are loaded so far, without the host.
std::vector<device_state*> discovered_devices();

/// The best GPU, or else the host.
device_state& automatic_device();
/// Throws device_error, listing what there is, if nothing matches.
device_state& find_device(std::string_view selector);

}  // namespace ferry::runtime
