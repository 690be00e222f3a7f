#pragma once

#include <llvm/IR/Function.h>
#include <llvm/IR/InstrTypes.h>

namespace ferry::compiler {

/// Replaces calls that mean something else on a device: throws and asserts, exits, on_device(), <cmath>, SSE, and
/// sanitizers' hooks. `name` is that of the host function that `function` is a copy of. Returns whether anything
/// changed.
bool rewrite_known_calls(llvm::Function& function, llvm::StringRef name);

/// An item that fails cannot leave a group that has barriers. The checks that _GLIBCXX_ASSERTIONS adds to every
/// subscript would so refuse all such bodies, and are left to the host's copy.
bool drop_library_checks_if_barriers(llvm::Function& function);

/// If this is `stdout` or `stderr`, this gives its file descriptor as a constant of 64 bits.
llvm::Value* stream_number(const llvm::Value& value);

bool is_barrier(const llvm::Instruction& at);

inline constexpr llvm::StringLiteral on_device_function = "_ZN5ferry9on_deviceEv";
inline constexpr llvm::StringLiteral checks_access_function = "_ZN5ferry6detail13checks_accessEv";

}  // namespace ferry::compiler
