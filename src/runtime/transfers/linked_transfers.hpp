#pragma once

// Puts all of a call's linked data into one arena, with the table that says where each part is.

#include <memory>
#include <vector>

#include "runtime/transfers/segment_table.hpp"
#include "runtime/transfers/transfer_plan.hpp"

namespace ferry::runtime {

/// Blocks move their replicas into the arena, and staying_data then treats them as it does any other. The rest, such as
/// a stack, is *loose*: its pages are compared with the last call's, and those that have changed are sent.
class linked_transfers {
 public:
  linked_transfers(const transfer_plan& plan, device_state& device);
  linked_transfers(const linked_transfers&) = delete;
  linked_transfers& operator=(const linked_transfers&) = delete;
  ~linked_transfers();

  /// Regions of linked data that have no block to stay in. They must be held on the host.
  void add_loose(std::vector<region> regions);
  /// `staying` are the call's regions in blocks, which are locked.
  void allocate(std::span<const region> staying);
  void upload(const buffer_arguments& arguments);
  /// Brings back what the kernel changed of the loose pages.
  void download();

 private:
  struct loose_copy;

  static std::unique_ptr<loose_copy> take_kept_copy(const std::shared_ptr<arena>& in, const range_set& pages,
                                                    std::size_t entries);
  bool place_in(const std::shared_ptr<arena>& wanted, std::span<block* const> blocks, std::size_t entries);
  void list_segments(std::span<const region> staying);
  std::int64_t distance_of(std::int64_t loose_address) const;
  void upload_loose();

  const transfer_plan& plan_;
  device_state& device_;
  label what_;
  std::vector<region> loose_regions_;
  range_set loose_;  ///< whole pages
  range_set loose_written_;
  std::shared_ptr<arena> arena_;
  std::unique_ptr<loose_copy> copy_;
  std::vector<segment> readable_;
  std::vector<segment> writable_;
};

}  // namespace ferry::runtime
