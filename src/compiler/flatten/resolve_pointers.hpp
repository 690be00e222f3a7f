// Finds the sources of a hook: the paths from the closure, or from a global, to the memory that it uses.
#pragma once

#include "compiler/ir/loop_code.hpp"

namespace ferry::compiler {

/// Replaces globals, and loads of the pointers and sizes in captured objects, by sources and scalars.
/// Returns whether anything changed.
bool resolve_pointers(loop_code& loop, llvm::Function& function);

/// The same for constants that hold pointers, such as a table of strings. Those are first left to the optimiser, which
/// may fold their loads away.
bool resolve_constants(loop_code& loop, llvm::Function& function);

/// Lifts the limit on a table's size, for a constant that has no place on the host.
inline constexpr llvm::StringLiteral table_attribute = "ferry.table";

/// Whether a constant is small enough, and free enough of pointers, to be written into the kernel's text.
bool is_table(const llvm::GlobalVariable& global);

}  // namespace ferry::compiler
