#pragma once

// Decides which device a call has named.

#include <exception>
#include <ferry/device.hpp>

namespace ferry::runtime {

/// The device that the caller named for this loop, by argument, device_scope or FERRY_DEVICE. Null for `auto`, whose
/// choice would load the drivers.
device_state* named_device(const device* argument);

/// The group that FERRY_DEVICE lists, unless an argument or a scope names a device. Else null.
const device_group* named_group(const device* argument);

/// This thread's default, except that the MPI ranks of a node take different GPUs where no number was given.
device_state& device_for_rank(int rank_on_node);

/// For an error that a destructor cannot throw.
void leave_for_next_call(std::exception_ptr problem) noexcept;
void throw_if_error_was_left();

}  // namespace ferry::runtime
