// Where values of several types meet: after a branch, in a list, or in a function's result.
#pragma once

#include "transpile/typed/types.hpp"

namespace ferry::transpile::typed {

/// What holds both and loses nothing, if anything does. Numbers that would compute differently give a mixed type.
std::optional<type> join(const type& a, const type& b);
/// With each range rounded outward to one of a few, so that a type cannot grow for ever.
type coarse(type given);
/// One type of number for each mixed one, where a target has no room to say which it is.
type collapsed(type given);
/// Whether `collapsed` keeps every value.
bool collapses_exactly(const type& given);

/// The alternative of a mixed type that has the values of a number's type; else null.
const type* alternative_for(const type& mixed, const type& number);
/// Whether each value of one compares with each of the other as it would in float32.
bool order_survives_rounding(const type& a, const type& b);
/// Tells apart the alternatives of any mixed type.
int tag_of(const type& alternative);

/// A mixed number is its tag and one value, which the alternatives share. So an operation that comes out the same for
/// all of them, as `total + x` does for `0.0` and a float32, needs no test.
struct mixed_layout {
  explicit mixed_layout(const type& mixed);
  friend bool operator==(const mixed_layout&, const mixed_layout&) = default;

  /// Integers that `shared` would round have a word of their own.
  bool is_apart(const type& alternative) const {
    return shared >= dtype::float32 && alternative.is_whole() && !fits_exactly(alternative, shared);
  }

  dtype shared = dtype::int64;
  bool has_word = false;
};

}  // namespace ferry::transpile::typed
