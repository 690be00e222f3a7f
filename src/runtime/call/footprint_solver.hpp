#pragma once

// Finds the bytes that an access reaches over a box of indices.

#include <ferry/detail/loop_call.hpp>
#include <optional>
#include <span>

#include "module/linear_bounds.hpp"
#include "module/module.hpp"
#include "support/range_set.hpp"

namespace ferry::runtime {

/// Turns a module's expressions into bytes, for one call's indices and scalars. Offsets count from the source.
class footprint_solver {
 public:
  footprint_solver(const module::box& indices, std::span<const std::uint64_t> scalars)
      : indices_(indices), values_(scalars) {}

  struct footprint {
    byte_range bytes;  ///< the access stays inside these
    bool touches_first = false;
    bool touches_last = false;

    bool is_exact() const { return touches_first && touches_last; }
  };
  footprint footprint_of(const module::access& access);
  /// Quicker, and may be wider.
  byte_range rough_footprint_of(const module::access& access);

  /// The bytes that the loop stores to on every path.
  range_set overwritten(const module::buffer& buffer);

 private:
  struct extreme {
    module::wide bound;
    bool is_exact;
  };
  std::optional<extreme> bound_over(const module::access& access, const module::box& part, int sign);
  std::optional<module::wide> tight_bound_over(const module::access& access, const module::box& part, int sign);
  bool is_met_on_some_trip(const module::access& access, const module::box& point, int sign, module::wide bound);
  bool is_met_at_a_corner(const module::access& access, const module::box& part, int sign, module::wide bound);
  std::optional<extreme> search(const module::access& access, int sign);
  std::optional<module::linear_bounds::lattice> lattice_over(const module::access& store, const module::box& part);

  module::box indices_;
  module::evaluator values_;
  int budget_ = 0;  ///< for linear_bounds, in one search
};

module::box to_intervals(const detail::index_box& given);

}  // namespace ferry::runtime
