#pragma once

#include <ferry/device.hpp>

namespace ferry::runtime {

/// The device that the caller named for this loop, by argument, device_scope or FERRY_DEVICE. Null for `auto`, whose
/// choice would load the drivers.
device_state* named_device(const device* argument);

}  // namespace ferry::runtime
