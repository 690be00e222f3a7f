#pragma once

// A region's trip to a device and back.

#include <list>

#include "runtime/devices/device_state.hpp"
#include "runtime/memory/snapshot.hpp"
#include "runtime/transfers/transfer_plan.hpp"

namespace ferry::runtime {

/// Fills new device memory with what shows in a result, where FERRY_ZERO_COPY=0 asks for that. True if it did.
bool poison_if_asked(device_state& device, memory_handle memory, std::int64_t bytes);

class region_copy {
 public:
  /// The constructor uploads. `base` is the address that the start of the memory stands for.
  region_copy(const transfer_plan& plan, region area, device_state& device, memory_handle memory, std::int64_t base,
              stager::lane* through = nullptr);

  void bind(const buffer_arguments& arguments) const { arguments.bind(plan_.loop(), area_, memory_, base_); }
  /// Writes no byte that the kernel left as it was, unless the kernel is sure to have stored to it.
  void download() const;

 private:
  range_set stored_as_they_are() const;
  void upload();

  const transfer_plan& plan_;
  region area_;
  device_state& device_;
  memory_handle memory_;
  std::int64_t base_;
  stager::lane* through_;
  std::list<snapshot> maybe_written_;
};

}  // namespace ferry::runtime
