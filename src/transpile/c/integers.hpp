// Python's own integers. A result is exact, or raises OverflowError, or wraps where only its low bits are used.
#pragma once

#include "transpile/c/function.hpp"

namespace ferry::transpile::c {

/// The result, if both are made of literals alone.
std::optional<value> folded(function& in, std::string_view op, const value& a, const value& b, const syntax& at);
value low_bits(function& in, const value& given);
expr is_outside(function& in, const value& given, const interval& range);
expr high_word(const value& given);
/// Raises OverflowError.
value overflowed(function& in, const syntax& at);
value as_long(function& in, const value& given, const syntax& at);
value truncated(function& in, const value& real, const syntax& at);
value on_integers(function& in, std::string_view op, value a, value b, const syntax& at, context wanted);
/// Tells the typed tree how much of its operands `&` or `%` keeps.
void note_mask(function& in, std::string_view op, const value& a, const syntax& left, const value& b,
               const syntax& right);

}  // namespace ferry::transpile::c
