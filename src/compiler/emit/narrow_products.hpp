#pragma once

#include <llvm/IR/InstrTypes.h>

namespace ferry::compiler {

/// Whether a driver's compiler, after unrolling, could find that this multiplies data of 16 bits or fewer. NVIDIA's
/// adds such products wrongly: see ferry_hidden_uint.
bool may_be_narrow_product(const llvm::BinaryOperator& at);

}  // namespace ferry::compiler
