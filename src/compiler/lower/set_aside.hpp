#pragma once

#include <llvm/IR/Function.h>

#include "compiler/ir/layout.hpp"

namespace ferry::compiler {

/// Takes the expressions that were refused out of a flattened hook, so that the later passes can find its other
/// mistakes. What only follows from them goes too, such as the destructor of a stream. A number that they gave becomes
/// unknown, which can make no race seem certain.
///
/// Before: `p = lookup(i); sum += *p + rand();`, with both calls refused
/// After:  `sum += unknown + unknown;`
void set_aside(const loop_description& description, llvm::Function& function);

}  // namespace ferry::compiler
