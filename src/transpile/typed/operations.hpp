// The types that operators give. Operators have the names of the syntax tree.
#pragma once

#include "transpile/typed/types.hpp"

namespace ferry::transpile::typed {

struct integer_outcome {
  type result;  ///< its range is that of the results which fit
  bool may_overflow = false;
  bool loses_negatives = false;  ///< the type is unsigned, though a result may be negative
};

/// For two plain integers, and any operator but `/`. A negative count or exponent has raised already.
integer_outcome on_plain_integers(std::string_view op, const type& a, const type& b);
/// The longs `x` for which `x op other`, or `other op x`, is a long too.
interval safe_operands(std::string_view op, const interval& other, bool is_left);
/// The result of `+`, `-`, `*` or `/`, if it is a plain real and both operands have only one value.
std::optional<double> known_result(std::string_view op, const type& a, const type& b);
/// Of the counter of `range(first, stop, step)`, inside the loop.
type counter_type(const type& first, const type& stop, const type& step);
int bit_width(wide magnitude);

/// Whether the low bits of the result depend only on those of the operands, whatever their signs.
inline bool wraps_alike(std::string_view op) { return op == "Add" || op == "Sub" || op == "Mult"; }
/// Whether it gives a real even for integers. `truncates` is set where `/` is C's.
bool gives_real(std::string_view op, const type& a, const type& b, bool truncates);
/// To which two numbers are converted for the operator.
type common_type(std::string_view op, const type& a, const type& b);
/// Of an operator that keeps two bools a bool; else nothing.
std::optional<type> logical_type(std::string_view op, const type& a, const type& b);
/// Of `/` on integers.
type ratio_type(const type& common);
/// Of `**`.
type power_type(const type& common, const type& exponent);
/// Of `-`, `+` or `~`, without the range of an integer. `stays_narrow` keeps one from being promoted.
type unary_type(std::string_view op, const type& given, bool stays_narrow);
/// Of an operator on sizes or offsets, which cannot overflow.
type unchecked_type(std::string_view op, const type& a, const type& b);
/// Of an operator that has a named or a foreign operand.
type opaque_type(const type& a, const type& b);
/// Whether the operator gives the same `result` if it runs in a real type that has both operands.
bool is_exact_in(dtype real, std::string_view op, const type& a, const type& b, const type& result);
/// How many low bits `& mask` or `% mask` keeps. Nothing if the mask's type does not tell.
std::optional<int> bits_kept_by(std::string_view op, const type& mask);

}  // namespace ferry::transpile::typed
