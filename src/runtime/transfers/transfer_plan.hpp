#pragma once

// Merges a call's footprints into regions, each of which is one buffer on the device.

#include <boost/container/small_vector.hpp>
#include <span>
#include <vector>

#include "runtime/call/bound_call.hpp"
#include "runtime/call/footprint_solver.hpp"
#include "support/range_set.hpp"

namespace ferry::runtime {

/// Host memory that has one buffer on the device. Captures that overlap share one, so that they see each other's
/// writes. Ranges here are host addresses.
struct region {
  byte_range window;
  range_set reads;
  range_set writes;
  range_set overwritten;  ///< empty until the plan is asked
  range_set mapped;       ///< known to be the program's memory
  boost::container::small_vector<int, 2> buffers;
  std::int64_t anchor = 0;  ///< an address that the copy must have aligned
  bool is_aligned = true;   ///< so that a kernel could work on it in place
  bool is_linked = false;   ///< it goes with the linked data; unless it is captured too, it has no buffers
  bool stores_pointers = false;
  block_ptr home;  ///< the block that has all of it, if any

  range_set touched() const;
  void add(const region& other);
  /// The address that the start of a copy stands for.
  std::int64_t base() const;
  std::int64_t copy_size() const { return window.empty() ? 0 : window.end - base(); }
};

/// Where a kernel finds each buffer: its device memory, and how far into that its source starts. The shift is negative
/// if only a later part of the source travels.
struct buffer_arguments {
  std::span<memory_handle> memory;
  std::span<std::uint64_t> shifts;

  /// `base` is the address that the start of `handle` stands for.
  void bind(const bound_call& call, const region& area, memory_handle handle, std::int64_t base) const {
    for (const int buffer : area.buffers) {
      memory[buffer] = handle;
      shifts[buffer] = address_of(call.location_of(buffer).address) - base;
    }
  }
};

/// The memory that one call touches.
class transfer_plan {
 public:
  /// Throws argument_error if the call cannot run on the device as its data lies.
  transfer_plan(const bound_call& loop, const device_state& device);

  const bound_call& loop() const { return loop_; }
  /// Those that have not been taken out.
  std::span<const region> regions() const { return regions_; }
  /// Whether no two buffers, one of them written, share memory.
  bool are_apart() const { return are_apart_; }

  /// Takes out the regions that will not travel as plain copies.
  std::vector<region> take_out(const std::function<bool(const region&)>& is_wanted);
  void put_back(region area) { regions_.push_back(std::move(area)); }

  /// The bytes that the call stores to on every path.
  range_set overwritten_in(const region& area) const { return overwritten_in(area, loop_.call().box); }
  /// What some of the call's indices touch of a region.
  region part_of(const region& whole, const detail::index_box& indices, bool will_copy) const;
  label label_for(byte_range bytes) const;
  label label_for(const region& area) const;
  label label_of_links() const;

 private:
  void describe(int buffer, region& found) const;
  range_set overwritten_in(const region& area, const detail::index_box& indices) const;
  void add_linked_data();
  void merge(std::vector<region> found);
  void check_unshared(std::span<const region> earlier, const region& next) const;
  void check_scalars() const;

  const bound_call& loop_;
  std::vector<region> regions_;
  bool are_apart_ = true;
};

}  // namespace ferry::runtime
