#pragma once

// In OpenMP a body can read what its thread has reduced so far. On a device each iteration starts from the identity,
// which is the same only if that value goes nowhere but into the next one:
//
//   if (x > most) most = x;                 is a fold
//   if (x > most) { most = x; where = i; }  is none, if only `most` is reduced

#include <llvm/IR/Function.h>

#include "compiler/ir/loop_code.hpp"

namespace ferry::compiler {

/// Refuses a reduction's first hook if anything else depends on the description's `partial_results`.
void check_partial_results(const loop_code& loop, llvm::Function& function);

}  // namespace ferry::compiler
