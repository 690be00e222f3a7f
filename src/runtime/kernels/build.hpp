#pragma once

#include <memory>
#include <string>

#include "runtime/devices/device_state.hpp"

namespace ferry::runtime {

/// From the disk cache if it is there. Throws the driver's build_error.
std::unique_ptr<program> load_or_build(device_state& device, const std::string& source, const build_options& options,
                                       const label& what);

}  // namespace ferry::runtime
