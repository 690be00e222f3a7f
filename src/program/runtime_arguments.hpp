#pragma once

// For the bindings, whose arguments have types only at run time.

#include <optional>
#include <span>

#include <ferry/detail/kernel_argument.hpp>
#include <ferry/dtype.hpp>
#include <ferry/error.hpp>

namespace ferry::source {

/// Without a type, the elements are structs.
inline detail::element_kind element_kind_of(std::optional<dtype> type) {
  using detail::element_kind;
  if (!type || is_complex(*type)) return element_kind::record;
  if (is_integer(*type))
    return is_signed_integer(*type) ? element_kind::signed_integer : element_kind::unsigned_integer;
  return is_real(*type) ? element_kind::real : element_kind::boolean;
}

inline grid_sizes to_grid_sizes(std::span<const std::int64_t> given) {
  switch (given.size()) {
    case 0: return {};
    case 1: return {given[0]};
    case 2: return {given[0], given[1]};
    case 3: return {given[0], given[1], given[2]};
    default: throw argument_error("a grid has 1 to 3 dimensions; join some of them");
  }
}

}  // namespace ferry::source
