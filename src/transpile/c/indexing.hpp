// Elements and lengths of tuples, lists, pointers and buffers.
#pragma once

#include "transpile/c/function.hpp"

namespace ferry::transpile::c {

/// Which of a subscript's indices are put into variables at once, in statements of their own.
enum class kept_indices : std::uint8_t {
  none,
  with_steps,  ///< for an element that is named twice, as in `a[f(k)] += 1`
  all,         ///< for one whose indices may change before it is stored to, as in `a[k[0]] += f(k)`
};

value subscript(function& in, const syntax& node, kept_indices keeps = kept_indices::none);
value element(function& in, const value& whole, const value& index, const syntax& at, bool is_inside = false);
value checked_index(function& in, const value& index, const value& length, const std::string& of, const syntax& at);
std::optional<value> length_of(const value& whole);
/// For `len` and `for`, which fail on a pointer that was computed.
std::optional<value> required_length(function& in, const value& whole, const syntax& at);

}  // namespace ferry::transpile::c
