#pragma once

// Spares a call the upload of small host data that has not changed, and with it the wait for the queue.

#include <memory>

#include "runtime/transfers/transfer_plan.hpp"

namespace ferry::runtime {

/// A device's copy of a region, with the bytes that it was made from.
struct small_input {
  range_set reads;
  std::int64_t base;
  std::vector<std::byte> bytes;  ///< from the base on
  device_buffer memory;
};

/// Whether it is only read, and so small that comparing it costs less than a launch.
bool is_small_input(const region& area, device_state& device);

/// The copy from an earlier call if the host's bytes are still the same, and otherwise a new one.
std::shared_ptr<const small_input> upload_small_input(const transfer_plan& plan, const region& area,
                                                      device_state& device);

}  // namespace ferry::runtime
