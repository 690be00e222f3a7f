#pragma once

// Tells the heap of pointers that are passed to code that Ferry did not build. That code may hand them to a driver or a
// network card, which would not fault on a closed page but read stale bytes.

#include <llvm/IR/Module.h>

namespace ferry::compiler {

/// Before: `send(p); callback(p);`
/// After:  `if (!&ferry.built.send) ferry_note_escape(p); send(p);`
///         `if (no signature lies before callback) ferry_note_escape_to(callback, p); callback(p);`
///
/// It also gives the module's own functions the weak symbol and the signature that other modules look for.
void note_escapes(llvm::Module& host);

}  // namespace ferry::compiler
