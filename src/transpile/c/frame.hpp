// A whole function: its parameters, its body and its result.
#pragma once

#include "transpile/c/function.hpp"

namespace ferry::transpile::c {

void translate(function& in);
std::string line_directive(function& in, const syntax& at);

}  // namespace ferry::transpile::c
