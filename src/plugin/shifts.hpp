#pragma once

// Tells the heap of pointers that are moved backwards and kept. One that leaves its array, as `data - first` does, may
// equal the start of another, and the runtime could not tell which of the two a loop means.

#include <llvm/IR/Module.h>

namespace ferry::compiler {

/// Before: `s.x = data + k;`
/// After:  `if (data + k < data) ferry_note_shift(data, data + k); s.x = data + k;`
void note_shifts(llvm::Module& host);

}  // namespace ferry::compiler
