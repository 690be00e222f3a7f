#pragma once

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
  range_set overwritten;
  range_set valid;  ///< known to be the user's memory
  std::vector<int> buffers;
  std::int64_t anchor = 0;  ///< an address that the copy must have aligned
  bool is_aligned = true;   ///< so that a kernel could work on it in place

  range_set touched() const;
  void add(const region& other);
  /// The address that the start of a copy stands for.
  std::int64_t base() const;
  std::int64_t copy_size() const { return window.empty() ? 0 : window.end - base(); }
};

/// The host memory that one call touches.
class transfer_plan {
 public:
  /// Without `will_copy`, it does not look for what is overwritten.
  transfer_plan(const bound_call& loop, bool will_copy);

  const bound_call& loop() const { return loop_; }
  std::span<const region> regions() const { return regions_; }
  /// Whether no two buffers, one of them written, share memory.
  bool are_apart() const { return are_apart_; }

  /// What some of the call's indices touch of a region.
  region part_of(const region& whole, const detail::index_box& indices, bool will_copy) const;
  label label_for(byte_range bytes) const;

 private:
  region measure(int buffer, footprint_solver& solver, bool will_copy,
                 std::vector<std::pair<byte_range, const module::access*>>* names) const;
  void check_size(const region& found) const;
  void merge(region next);
  void check_unshared(const region& next) const;
  void check_scalars() const;

  const bound_call& loop_;
  std::vector<region> regions_;
  std::vector<std::pair<byte_range, const module::access*>> names_;
  bool are_apart_ = true;
};

}  // namespace ferry::runtime
