// What a lowered tree needs beyond Python's scalar code. A *kind* is a NumPy number of which only the type matters, so
// that the lowering of arrays needs no types of its own.
#pragma once

#include "transpile/c/expressions.hpp"

namespace ferry::transpile::c {

/// Translates one Primitive or Unchecked node. Each method is named after its primitive.
class primitives {
 public:
  primitives(function& in, const syntax& node) : in_(in), all_(in.all), node_(node), given_(node.list("args")) {}

  value translate();

 private:
  value unchecked();
  /// (x, purpose) as a plain integer.
  value index();
  /// (x, size, of) counts from the end if it is negative, and fails if it is outside.
  value checked_index();
  /// (condition, exception, message)
  value require();
  /// (x, rule) is the kind of a number, or of a buffer's elements. It runs nothing. The rule may widen it.
  value kind_of();
  /// (x, names) is whether a number's type is one of them, such as `float32` or `plain_int64`.
  value has_type();
  /// (x, kind) converts with no check, as `astype` does. Any number may stand for its kind, even a mixed one.
  value cast();
  /// (x, kind) converts as a store to one element does.
  value as_stored();
  /// (a, b) divides as arrays do, so a zero raises nothing.
  value true_divide();
  /// (x) is one of NumPy's numbers as Python's own.
  value as_plain();
  /// (x) is `abs(x) ** 2` with no root in between.
  value squared_size();
  /// (target, result) refuses two kinds for which NumPy's `+=` raises.
  value fits_in_place();
  /// (a, b) is whether two buffers are one.
  value are_one_buffer();
  /// (operation, element, operands...)
  value atomic();
  /// (kind, count, kept...) is a buffer that is none of `kept`. No other earlier one may be used again.
  value allocate();
  std::vector<value> kept_buffers();
  value allocate_locally(const type& buffer, const value& count);

  // Only a native function has the rest.

  /// (body, combine, work, needs, part, rank, counts..., further...) is whether it ran. A reduction gives that and its
  /// total.
  value launch();
  /// (x)
  value give();
  /// (site) is whether the library did the work, on what was given.
  value call_library();
  /// (steps) now and then lets Ctrl-C end the function.
  value poll();

  value argument(std::size_t k) { return expression(in_, given_[k]); }
  const std::string& text(std::size_t k) const { return given_[k]["value"].text(); }
  static value with_effects(expr code, type result = {});

  function& in_;
  unit& all_;
  const syntax& node_;
  const std::vector<syntax>& given_;
};

}  // namespace ferry::transpile::c
