#pragma once

#include "compiler/flatten/inliner.hpp"
#include "compiler/ir/loop_code.hpp"
#include "compiler/ir/optimizer.hpp"

namespace ferry::compiler {

/// A copy of a hook with every call inlined, and every pointer of the closure replaced by the source it leads to.
llvm::Function* flatten(loop_code& loop, llvm::Function& hook, inliner& calls, optimizer& passes);

}  // namespace ferry::compiler
