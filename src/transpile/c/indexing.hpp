// Elements and lengths of tuples, lists, pointers and buffers.
#pragma once

#include "transpile/c/function.hpp"

namespace ferry::transpile::c {

value subscript(function& in, const syntax& node, bool is_used_twice = false);
value element(function& in, const value& whole, const value& index, const syntax& at, bool is_inside = false);
value checked_index(function& in, const value& index, const value& length, const std::string& of, const syntax& at);
std::optional<value> length_of(const value& whole);
/// For `len` and `for`, which fail on a pointer that was computed.
std::optional<value> required_length(function& in, const value& whole, const syntax& at);

}  // namespace ferry::transpile::c
