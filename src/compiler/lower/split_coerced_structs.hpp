#pragma once

#include <llvm/IR/Function.h>

#include "compiler/ir/optimizer.hpp"

namespace ferry::compiler {

/// Splits the integers that stand for small structs, such as one of 64 bits for two ints. Each member of
/// `a[k] = a[k] + b` is then an update of its own. An update of a packed struct's member stays whole.
void split_coerced_structs(llvm::Function& function, optimizer& passes);

}  // namespace ferry::compiler
