#pragma once

// Arrays as sets. Elements count in row-major order, places are int64, and values come back ascending, with NaNs last.

#include <cstdint>
#include <vector>

#include <ferry/nd/array.hpp>

namespace ferry::nd {

/// Where NumPy and Octave differ.
struct set_rules {
  bool nans_are_equal = false;
  bool takes_last = false;           ///< of equal elements, the place of the last is given, and not of the first
  bool orders_by_magnitude = false;  ///< complex numbers go by magnitude and angle, and not by real and imaginary part
};

struct unique_elements {
  array values;
  array places;   ///< of each value in x
  array inverse;  ///< for each element of x, in its shape, the place of its value
  array counts;
};

/// The result of combining two sets, and the places in `a` and in `b` that its values came from, in the values' order.
struct combined_sets {
  array values;
  array places_in_a;
  array places_in_b;
};

/// The places that sort the rows of a matrix stably: by the first column, then by the second, and so on.
array arg_sort_rows(operand x, const set_rules& rules = {});

array unique(operand x, const set_rules& rules = {});
unique_elements unique_all(operand x, const set_rules& rules = {});
/// Of the rows of a matrix. `inverse` has an element for each row.
unique_elements unique_rows(operand x, const set_rules& rules = {});

/// Both have the shape of x. The second gives a place in `set`, or -1.
array is_member(operand x, operand set, const set_rules& rules = {});
array member_places(operand x, operand set, const set_rules& rules = {});

/// A value that both have counts as a's, or with `takes_last` as b's.
combined_sets set_union(operand a, operand b, const set_rules& rules = {});
/// Each value has a place in both.
combined_sets set_intersection(operand a, operand b, const set_rules& rules = {});
combined_sets set_difference(operand a, operand b, const set_rules& rules = {});
combined_sets set_symmetric_difference(operand a, operand b, const set_rules& rules = {});

}  // namespace ferry::nd
