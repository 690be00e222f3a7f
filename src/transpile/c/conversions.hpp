// Literals, and values as other types.
#pragma once

#include "transpile/c/function.hpp"

namespace ferry::transpile::c {

inline constexpr std::size_t most_parts = 4096;  ///< of a list or a tuple

/// A function's result, as the type of a reduction's values.
value as_total(function& in, const value& given, const type& total);
value constant(function& in, const literal& given, const syntax& at);
value integer(std::int64_t given);
value real_constant(double given, const type& wanted);
/// As C converts, with no check.
value cast(function& in, const value& given, const type& wanted);
/// Between any types that allow it, and with Python's meaning.
value convert(function& in, const value& given, const type& wanted, const syntax& at);
/// Raises OverflowError where the conversion would change a plain integer.
value exactly(function& in, const value& given, const type& wanted, const syntax& at);
/// For an assignment or an argument, where C converts numbers by itself.
expr assignable(function& in, const value& given, const type& wanted, const syntax& at);
/// Raises unless the integer lies in the range.
value within(function& in, const value& given, const interval& range, const syntax& at, std::string exception,
             std::string message);
/// Raises where NumPy would refuse the number for that type.
value fitting(function& in, const value& given, const type& wanted, const syntax& at);
/// As `astype` converts it.
value wrapped(function& in, const value& given, const type& wanted, const syntax& at);
/// As NumPy stores it in an array.
value as_stored(function& in, const value& given, const type& element, const syntax& at);
value as_real(function& in, const value& large, const syntax& at);
std::vector<value> parts_of(function& in, const value& whole, std::vector<expr>& steps);
value sequence_of(function& in, std::vector<value> parts, kind is, const syntax& at);

}  // namespace ferry::transpile::c
