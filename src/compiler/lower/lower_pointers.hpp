// Replaces pointers by origins and offsets, since OpenCL 1.2 has no pointer that can lead into any memory.
#pragma once

#include "compiler/ir/instructions.hpp"
#include "compiler/ir/loop_code.hpp"

namespace ferry::compiler {

/// Removes pointers as values. Afterwards each access is to one origin plus an offset in bytes, so it has one address
/// space and one buffer. Where a pointer may have several origins, the access branches on which.
///
/// A pointer that is stored or cast to an integer becomes the host's address, so comparisons come out as on the host.
void lower_pointers(loop_code& loop, llvm::Function& function);

/// The offset of the array, in a captured object, that a lowered access indexes; if that is known.
std::optional<std::int64_t> indexed_array(const memory_access& access);

}  // namespace ferry::compiler
