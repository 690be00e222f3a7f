#pragma once

#include <llvm/IR/Function.h>
#include <llvm/IR/InstrTypes.h>

#include <optional>
#include <string>

namespace ferry::compiler {

/// Replaces calls that mean something else on a device: throws and asserts, on_device(), <cmath>, sanitizers' hooks.
/// `name` is that of the host function that `function` is a copy of. Returns whether anything changed.
bool rewrite_known_calls(llvm::Function& function, llvm::StringRef name);

/// An item that fails cannot leave a group that has barriers. The checks that _GLIBCXX_ASSERTIONS adds to every
/// subscript would so refuse all such bodies, and are left to the host's copy.
bool drop_library_checks_if_barriers(llvm::Function& function);

/// Turns each invoke into a call. Nothing unwinds on a device, so a `catch` leaves a mark that is refused later.
void remove_unwinding(llvm::Function& function);

void replace_by_failure(llvm::CallBase& call, const std::string& reason);

/// If this is the call that a throw or a failed assert became: what to tell the user.
std::optional<std::string> failure_reason(const llvm::CallBase& call);
bool is_barrier(const llvm::CallBase& call);
bool is_catch_mark(const llvm::CallBase& call);

inline constexpr llvm::StringLiteral on_device_function = "_ZN5ferry9on_deviceEv";
inline constexpr llvm::StringLiteral checks_access_function = "_ZN5ferry6detail13checks_accessEv";

}  // namespace ferry::compiler
