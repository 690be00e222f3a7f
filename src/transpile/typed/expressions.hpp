// The types of expressions other than operators, from those of their parts.
#pragma once

#include "transpile/transpile.hpp"
#include "transpile/typed/tree.hpp"

namespace ferry::transpile::typed {

/// No string or pointer is longer.
inline constexpr wide longest = out_of_reach / 2;

/// Of a number or None.
type literal_type(const literal& given);
/// Of a real literal that is rounded to `as`.
type real_literal_type(double given, const type& as);
/// Of a captured number or array, or of one of an array's sizes and strides.
type slot_type(const slot& held, std::string_view field);
/// Of a loop's index, or of another plain integer that may be promised to be small.
type index_type(bool is_small);
/// Of an index that was checked against a size.
type inside_type(const type& size);

/// Whether a conversion is between integers, and changes none.
bool keeps_value(const type& given, const type& wanted);
type cast_type(const type& given, const type& wanted);
/// What is left of an integer's type once it is known to lie in a range.
type narrowed(type given, const interval& range);
/// Of `int(x)` for a real.
type truncated_type();
/// Of `int(x)` for any other.
type whole_type(const type& given);
/// Of the real or the imaginary part.
type part_type(type complex);

/// Of `a if test else b`. Nothing if no type holds both.
std::optional<type> choice_type(const type& a, const type& b, mixing rule);
/// Adds an element to a tuple or a list. False if a list cannot hold it beside the others.
bool append(type& sequence, const type& element);
/// Of an element that is read. Without NumPy's numbers, an integer is one of Python's own.
type element_type(type stored, bool has_numpy);

/// In which a function of `math` or NumPy would lose nothing of these.
type floating_type(const std::vector<type>& given);
/// Of `abs(x)` for a plain integer.
type magnitude_type(const type& given);
/// Of Python's `min` or `max`, where the join `both` is one type of number.
type extreme_type(bool is_min, const type& a, const type& b, const type& both);
/// To which NumPy's `where`, `minimum` and `maximum` convert outside a loop, where all integers are Python's.
type selection_type(const type& a, const type& b);
/// Whether a conversion to `stored` keeps the order of any two values.
bool converts_in_order(const type& given, const type& stored);

/// A function is translated for each set of these, so they say little of the values.
type parameter_type(const type& given, bool keeps_ranges);
/// In which a reduction folds two values. Nothing unless both are numbers, or tuples of them.
std::optional<type> total_type(const type& a, const type& b);

/// Of an array that is made from such numbers or elements. The rule may be `floating`, `summed` or `widest`.
dtype array_dtype(const type& given, std::string_view rule);
/// NumPy's "same_kind" rule.
bool casts_same_kind(dtype from, dtype to);

}  // namespace ferry::transpile::typed
