// What is known of an array's elements without computing them. Octave's package uses it to spare a question to the
// device, such as whether a square root is real.
#pragma once

#include <limits>

#include <ferry/nd/axes.hpp>

namespace ferry::nd {

/// Each element is NaN or lies between the ends, with -0 below +0. Of a complex number, both parts do.
struct value_range {
  static constexpr double endless = std::numeric_limits<double>::infinity();

  double low = -endless;
  double high = endless;
  bool may_be_nan = true;

  bool is_finite() const { return low > -endless && high < endless && !may_be_nan; }
};

/// It follows from the node's operands, or from its type.
value_range derived_range(const node& x);
/// Of the results of folding at most `count` elements of `x` each.
value_range folded_range(fold how, const node& x, std::int64_t count);

value_range known_range(operand x);
/// Records what the caller knows of the present elements. It is lost when some of them are written.
void narrow_range(operand x, const value_range& known);
/// For stored elements that are about to be written behind the array's back.
void forget_range(operand x);

}  // namespace ferry::nd
