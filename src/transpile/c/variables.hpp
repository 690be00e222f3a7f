// Where a function's variables live. The typed tree says what type each assignment and each read has. A name has one
// C variable for each type that it needs, since only one of its values is ever alive.
#pragma once

#include "transpile/c/function.hpp"

namespace ferry::transpile::c {

value place_of(function& in, const std::string& name, const type& stored);
/// Gives the flag that says whether the name has a value. Each assignment sets it. It is empty if no read needs one.
expr flag_of(function& in, const std::string& name);
value read(function& in, const syntax& node, bool may_be_unset = false);
/// Tells the tree what a Name is assigned, and gives its place.
value bind(function& in, const syntax& target, const type& given);
void declare(function& in, const syntax& target, const type& declared);
/// A list takes the type of what is stored in it.
void widen_list(function& in, const syntax& target, const type& element);

}  // namespace ferry::transpile::c
