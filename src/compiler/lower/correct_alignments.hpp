#pragma once

#include "compiler/ir/loop_code.hpp"

namespace ferry::compiler {

/// A pointer or reference to a member of a packed struct claims its type's alignment, as in `std::max(r.a, r.b)`. Hosts
/// forgive that and GPUs fault, so this lowers each claim to what the pointer's offsets allow.
void correct_alignments(loop_code& loop, llvm::Function& function);

}  // namespace ferry::compiler
