// `for` and `while`.
#pragma once

#include "transpile/c/function.hpp"

namespace ferry::transpile::c {

void poll(function& in);
void loop(function& in, const syntax& node);

}  // namespace ferry::transpile::c
