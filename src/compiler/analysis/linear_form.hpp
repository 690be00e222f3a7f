// Writes an offset as a linear sum, so that the race check can compare two of them term by term.
#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <optional>

#include "module/expression.hpp"

namespace ferry::compiler {

/// An expression as a constant, plus constant multiples of the indices, plus multiples of other terms.
struct linear_form {
  using stride_array = std::array<std::int64_t, 3>;
  using term_map = std::map<std::size_t, std::int64_t>;  ///< factors, by a hash of the term

  std::int64_t constant = 0;
  stride_array strides{};  ///< zero for an index that also stands inside another term
  term_map terms;
};

/// Supposes that nothing wraps. Nothing if the expression depends on data.
std::optional<linear_form> linear_form_of(const module::expression& nodes, int root);

}  // namespace ferry::compiler
