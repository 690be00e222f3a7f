#pragma once

// Lets the host's threads make the same shared updates atomic as a device does, such as `bins[key[i]] += 1`.

#include <llvm/IR/Function.h>

#include "compiler/compile_loop.hpp"

namespace ferry::compiler {

/// A copy of a loop's host function that takes one more argument: the updates to make atomic, as a set of bits. Null if
/// one of `updates`, which the device's copy has, cannot be found in it.
llvm::Function* copy_with_atomic_updates(llvm::Function& on_host, const loop_description& description,
                                         const std::vector<store_position>& updates);

}  // namespace ferry::compiler
