#pragma once

#include "compiler/lower/find_updates.hpp"

namespace ferry::compiler {

/// Turns `a[k] += x` into `if (is_shared) atomic_add(&a[k], x); else a[k] += x;`. Where no other iteration touches the
/// place, both ways give the same bits. If it cannot be atomic, the first way must not be taken.
void make_atomic_if(const found_update& update, llvm::Value* is_shared);

}  // namespace ferry::compiler
