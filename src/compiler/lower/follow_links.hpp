#pragma once

// Lets a body follow pointers that it finds in data.

#include "compiler/ir/instructions.hpp"
#include "compiler/ir/loop_code.hpp"

namespace ferry::compiler {

/// Lists in the manifest the pointers that the hook follows, so that the runtime can find what they lead to. An access
/// through one becomes an access to a linked source, whose offsets are the host's addresses.
///
/// Before: `row = load rows[i]; load row[k]`
/// After:  `row = load rows[i]; load linked[address of row[k]]`, and the link "from `rows`, at every 8 bytes"
///
/// The links come from the code and not from types. So a member that the body never loads is never followed, and
/// unions, `void*` and the nodes of libstdc++ need no description.
void follow_links(loop_code& loop, llvm::Function& function);

/// Whether the access may put a pointer into memory. Its own pointers must have been lowered.
bool may_store_pointer(const memory_access& access);

/// Whether the access is the copy of one that serves only the iteration's own memory.
bool is_kept_to_own_memory(const llvm::Instruction& access);

}  // namespace ferry::compiler
