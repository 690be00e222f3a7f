#pragma once

#include <ferry/detail/loop_call.hpp>
#include <optional>
#include <span>

#include "module/module.hpp"
#include "runtime/range_set.hpp"

namespace ferry::runtime {

/// Turns a module's expressions into bytes, for one call's indices and scalars. Offsets count from the source.
class footprints {
 public:
  footprints(const module::box& indices, std::span<const std::uint64_t> scalars)
      : indices_(indices), values_(scalars) {}

  struct reach {
    byte_range bytes;       ///< the access stays inside these
    bool is_exact = false;  ///< and it is sure to touch the first and the last
  };
  reach reach_of(const module::access& access);

  /// The bytes that the loop stores to on every path.
  range_set overwritten(const module::buffer& buffer);

 private:
  struct extreme {
    module::wide bound;
    bool is_exact;
  };
  std::optional<extreme> bound_over(const module::access& access, const module::box& part, int sign);
  std::optional<extreme> search(const module::access& access, int sign);

  module::box indices_;
  module::evaluator values_;
};

module::box to_intervals(const detail::index_box& given);

}  // namespace ferry::runtime
