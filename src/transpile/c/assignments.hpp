// Stores to names, elements and members.
#pragma once

#include "transpile/c/function.hpp"

namespace ferry::transpile::c {

void assignment(function& in, const syntax& node);
void augmented_assignment(function& in, const syntax& node);
void assign(function& in, const syntax& target, const value& given);
/// The steps that store it in a variable or an element.
std::vector<expr> storing(function& in, const value& place, const value& given, const syntax& at);

}  // namespace ferry::transpile::c
