#pragma once

#include <span>
#include <vector>

#include "runtime/devices/device_state.hpp"
#include "runtime/transfers/snapshot.hpp"
#include "runtime/transfers/transfer_plan.hpp"

namespace ferry::runtime {

/// Where a kernel finds each buffer: its device memory, and how far into that its source starts. The shift is negative
/// if only a later part of the source travels.
struct buffer_arguments {
  std::span<memory_handle> memory;
  std::span<std::uint64_t> shifts;

  /// `base` is the address that the start of `handle` stands for.
  void bind(const bound_call& loop, std::size_t buffer, memory_handle handle, std::int64_t base) const {
    memory[buffer] = handle;
    shifts[buffer] = address_of(loop.location_of(buffer).address) - base;
  }
};

/// A region's trip to a device and back. The memory must have its copy_size().
class region_copy {
 public:
  /// The constructor uploads.
  region_copy(const transfer_plan& plan, region area, device_state& device, memory_handle memory,
              stager::lane* through = nullptr);

  void bind(const buffer_arguments& arguments) const;
  void download() const;

 private:
  void upload();

  const transfer_plan& plan_;
  region area_;
  device_state& device_;
  memory_handle memory_;
  stager::lane* through_;
  std::vector<snapshot> doubtful_writes_;
};

}  // namespace ferry::runtime
