#pragma once

#include "frontend/clang/roles.hpp"
#include "module/module.hpp"

namespace ferry::frontend {

/// A module without text, over the kernel's argument_block: which bytes of each argument it reads and writes. The
/// function is optimised on the way.
module::module describe_footprints(const analyzed_function& kernel, const module::signature& signature,
                                   compiler::optimizer& passes);

}  // namespace ferry::frontend
