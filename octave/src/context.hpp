// The context: the one device that all OCL matrices are on, from its first use until ocl_context destroys it.
#pragma once

#include <ferry/device.hpp>

namespace ferry::ocl {

/// Starts a context if there is none.
const device& context_device();
/// Each context has a new number, by which a program knows that its own is gone. It is zero while there is none.
int context_id();

}  // namespace ferry::ocl
