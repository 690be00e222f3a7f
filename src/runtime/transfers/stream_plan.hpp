#pragma once

// Cuts a call whose host data does not fit its device into chunks that do.

#include <array>
#include <optional>
#include <vector>

#include "runtime/devices/device_state.hpp"
#include "runtime/transfers/transfer_plan.hpp"

namespace ferry::runtime {

/// A box of indices, cut into chunks of equal sides. Those at its far edges may be smaller.
struct tiling {
  detail::index_box box;
  std::array<std::uint64_t, 3> sides;

  std::uint64_t count() const;
  detail::index_box operator[](std::uint64_t chunk) const;
};

struct stream_plan {
  tiling chunks;
  std::size_t lanes;                     ///< how many chunks may be on the device at once
  std::vector<std::int64_t> slot_sizes;  ///< for each region, its largest part; zero if it stays whole
};

/// Nothing if the call should run in one piece. Throws out_of_memory if a region can neither fit in `room` nor stream.
std::optional<stream_plan> plan_stream(const transfer_plan& data, device_state& device, std::uint64_t room,
                                       bool only_if_needed);

}  // namespace ferry::runtime
