#pragma once

// Lists that the linker gathers from all objects, and that each executable or shared library hands over as it is
// loaded.

#include <llvm/IR/Module.h>

namespace ferry::compiler {

/// Marks a ferry::detail::embedded_module.
inline constexpr llvm::StringLiteral loop_attribute = "ferry-loop";

/// Lists `{address, bytes}` of the globals that hold arrays, for `ferry_register_globals`. These are the bounds of raw
/// pointers into them. Large ones get pages of their own, so that they can stay on a device.
void list_globals(llvm::Module& host);

/// Lists the addresses of the embedded modules, for `ferry_register_loops`, so that they can be built ahead. A file
/// with offered loops also calls `ferry_expect_offers`.
void list_loops(llvm::Module& host);

/// A function of the runtime or the heap. Its address is null in a process that lacks it.
llvm::Function* declare_optional(llvm::Module& host, const llvm::Twine& name, unsigned pointers);

/// A function of which each linked image keeps one. It passes `arguments`, or else its own, to `optional` if that is
/// there.
llvm::Function* define_caller(llvm::Function& optional, llvm::ArrayRef<llvm::Value*> arguments = {});

}  // namespace ferry::compiler
