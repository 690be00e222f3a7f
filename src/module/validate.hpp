// Checks a parsed module once, so that the runtime can follow its numbers without checks.
#pragma once

#include "module/module.hpp"

namespace ferry::module {

/// Whether each number that stands for another part of the manifest does, and each expression can be evaluated.
bool is_consistent(const module& code);

}  // namespace ferry::module
