#pragma once

// The bytes that a call may touch in each of its buffers. All ranges here count from the buffer's source.

#include <array>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "runtime/call/binding.hpp"
#include "runtime/call/footprint_solver.hpp"
#include "support/range_set.hpp"

namespace ferry::runtime {

/// What a buffer's index expressions give, whatever memory they are applied to.
struct index_ranges {
  index_ranges(const module::buffer& buffer, footprint_solver& solver, bool is_tight);

  std::vector<footprint_solver::footprint> of_access;
  range_set reads;
  range_set writes;
  byte_range touched;
  byte_range certain;  ///< between two bytes that the program is sure to have
  bool may_leave_member = false;
  /// The dependence test's note, on the first buffer's, that all accesses are independent unless arrays overlap.
  mutable bool is_independent = false;
};

/// The same, cut down to the memory that is there.
struct buffer_footprint {
  range_set reads;
  range_set writes;
  byte_range mapped;                 ///< what is known to be the program's memory
  std::optional<byte_range> limits;  ///< that FERRY_CHECK holds accesses to; nothing if they are unknown
  bool may_overrun = false;
  bool is_guessed = false;           ///< the raw pointer may stand for another object than the one that it points into
  bool is_unbounded = false;         ///< a raw pointer into unknown memory, whose index may be anything
  bool spans_other_objects = false;  ///< only a stack or a segment bounds it

  byte_range touched() const { return hull(reads.hull(), writes.hull()); }
};

/// Remembers the ranges of a module's last few calls, since a loop is mostly called again with the same sizes.
class footprint_cache {
 public:
  using answer = std::shared_ptr<const std::vector<index_ranges>>;

  explicit footprint_cache(const module::module& code);

  /// `is_tight` takes longer, may give less, and knows which ends are attained.
  answer operator()(const binding& bound, const detail::index_box& box, bool is_tight);

 private:
  const module::module& code_;
  std::vector<int> deciding_scalars_;
  std::mutex mutex_;
  std::vector<std::uint64_t> question_;
  std::array<std::pair<std::vector<std::uint64_t>, answer>, 64> answers_;
  std::size_t answered_ = 0;
};

/// Finds the memory that is there, which for a raw pointer is its allocation.
buffer_footprint clip_to_memory(const module::module& code, const module::buffer& buffer, const index_ranges& ranges,
                                const binding::location& source);

/// Throws index_error if an access is sure to leave its array. The ranges must be tight.
void check_overruns(const module::module& code, const module::buffer& buffer, const index_ranges& ranges,
                    const buffer_footprint& clipped, const std::source_location& where, std::string_view subject);

/// As in "element 9 of 'v', which has 9 elements". `offset` and `size` are in bytes, and of the array.
std::string describe_overrun(const module::source& source, const module::access& access, std::string_view name,
                             std::int64_t offset, std::int64_t size);

}  // namespace ferry::runtime
