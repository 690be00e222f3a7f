#pragma once

#include <ferry/device.hpp>

namespace ferry::ocl {

/// Starts a context if there is none.
const device& context_device();
/// Zero while there is none.
int context_id();

}  // namespace ferry::ocl
