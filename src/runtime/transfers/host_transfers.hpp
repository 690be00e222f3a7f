#pragma once

// The part of a call's data that travels.

#include <functional>
#include <optional>
#include <vector>

#include "runtime/transfers/region_copy.hpp"
#include "runtime/transfers/stream_plan.hpp"

namespace ferry::runtime {

/// The indices of one round of launches. Chunks are launched one at a time, in order.
struct chunk {
  detail::index_box box;
  bool is_first = true;
  bool is_last = true;
};

/// Brings the host memory that one call touches to the device and back: in place, whole, or in chunks.
class host_transfers {
 public:
  /// It takes the regions that are left in the plan when it allocates. If `is_undoable`, the host's memory changes only
  /// in download(), where it fits.
  host_transfers(const transfer_plan& plan, device_state& device, bool is_undoable)
      : device_(device), is_undoable_(is_undoable), plan_(plan) {}

  void allocate(bool may_stream);
  /// Uploads what does not stream.
  void upload(const buffer_arguments& arguments);
  /// Calls `launch` with the arguments set for each chunk.
  void for_each_chunk(const buffer_arguments& arguments, const std::function<void(const chunk&)>& launch);
  void download();

 private:
  class turns;

  bool is_in_place(const region& area) const;
  bool streams(std::size_t area) const { return stream_ && stream_->slot_sizes[area] > 0; }
  void allocate_slots();
  void run_lane(stager::lane* through, std::span<const device_buffer> slots, turns& order,
                const buffer_arguments& arguments, const std::function<void(const chunk&)>& launch);

  device_state& device_;
  const bool is_undoable_;
  const transfer_plan& plan_;
  std::optional<stream_plan> stream_;
  std::vector<device_buffer> memory_;  ///< for each lane, one for each region; only the first has those that stay whole
  std::list<region_copy> copies_;
};

}  // namespace ferry::runtime
