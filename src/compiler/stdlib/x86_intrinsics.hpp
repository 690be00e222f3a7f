#pragma once

// The conversions, roundings, extremes, comparisons and packs of SSE and AVX, which libraries inline on x86.
// Clang writes most other intrinsics of those headers as plain vector code.

#include <llvm/IR/InstrTypes.h>

namespace ferry::compiler {

/// Plain code, put before the call, with the result that x86 gives in its default rounding mode, also for a NaN or a
/// value out of range. Null for any other call.
llvm::Value* portable_form_of_x86(llvm::CallBase& call);

}  // namespace ferry::compiler
