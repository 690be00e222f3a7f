// The root and the hooks round a loop's functions, and the entry of a native function.
#pragma once

#include "transpile/c/unit.hpp"

namespace ferry::transpile::c {

/// The type in which a reduction with no `init` folds what this function gives.
type total_of_body(const instance& body);
std::size_t size_of_total(const type& total);

}  // namespace ferry::transpile::c
