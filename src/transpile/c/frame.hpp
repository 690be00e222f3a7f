// A whole function: its parameters, its body and its result.
#pragma once

#include "transpile/c/function.hpp"

namespace ferry::transpile::c {

/// Fills the instance's `lowered`.
void lower_function(function& in);

}  // namespace ferry::transpile::c
