#pragma once

// Tests at each call whether iterations depend on each other, with the real scalars and addresses.

#include <mutex>
#include <span>
#include <vector>

#include "runtime/call/footprint.hpp"
#include "runtime/call/linked_data.hpp"
#include "runtime/dependences/call_accesses.hpp"

namespace ferry::runtime {

/// What is left to do about a call in which no dependence was proved.
struct dependence_verdict {
  /// The updates that may share a place with another, by module::update::bit.
  std::uint64_t shared_updates = 0;
  /// The buffers, modulo 64, with other accesses that are not proved independent.
  std::uint64_t doubtful_buffers = 0;

  bool is_doubtful(std::size_t buffer) const { return (doubtful_buffers >> buffer % 64 & 1) != 0; }
  friend auto operator<=>(const dependence_verdict&, const dependence_verdict&) = default;
};

/// Remembers its verdicts on a module's last calls, by their ranges, their scalars, and how their arrays overlap.
class dependence_test {
 public:
  explicit dependence_test(const module::module& code);

  /// Throws argument_error if iterations are proved to depend on each other. Without `linked`, links may lead anywhere.
  dependence_verdict operator()(const binding& bound, std::span<const buffer_footprint> footprints,
                                std::span<const index_ranges> ranges, const linked_data* linked,
                                const detail::loop_call& call);

  /// A written buffer that may share bytes with a buffer, or with a scalar.
  struct overlap {
    std::size_t written;
    std::size_t other;
    bool is_scalar;
    std::int64_t distance;
  };

 private:
  /// A buffer or a scalar, and the source whose address it counts from.
  struct located {
    std::size_t number;
    int source;
    byte_range bytes;  ///< of a scalar
  };

  std::vector<overlap> find_overlaps(const binding& bound, std::span<const buffer_footprint> footprints,
                                     const linked_data* linked) const;
  dependence_verdict look_up(const binding& bound, std::span<const overlap> overlaps,
                             std::span<const buffer_facts> facts, const detail::loop_call& call);

  const module::module& code_;
  const std::vector<int> deciding_scalars_;
  std::vector<located> buffers_;
  std::vector<std::size_t> written_;
  std::vector<located> referenced_scalars_;  ///< those that are read from the program's memory

  std::mutex mutex_;
  std::vector<std::uint64_t> question_;
  std::vector<std::pair<std::vector<std::uint64_t>, dependence_verdict>> answers_;  ///< the latest first
};

}  // namespace ferry::runtime
