#pragma once

#include <llvm/IR/Function.h>

#include "compiler/ir/optimizer.hpp"

namespace ferry::compiler {

/// Leaves only scalars. The host's calling convention packs small structs into vectors and pairs.
void split_aggregates(llvm::Function& function, optimizer& passes);

}  // namespace ferry::compiler
