// Calls of Python functions, of `ocl`'s pseudo-functions, and of the target's own.
#pragma once

#include "transpile/c/function.hpp"

namespace ferry::transpile::c {

value call(function& in, const syntax& node);
value call_foreign(function& in, const expr& callee, const syntax& node);

}  // namespace ferry::transpile::c
