#pragma once

// Takes a kernel's entry through the loop compiler, to a module.

#include "compiler/ir/loop_code.hpp"
#include "frontend/clang/entry.hpp"
#include "frontend/clang/opencl_builtins.hpp"

namespace ferry::frontend {

/// Marks the variables of kernel source for what they are on a device, since they have no place on any host.
void mark_variables(llvm::Module& module);

/// OpenCL C has no C library, so a user's `memset` or `abort` must not be taken for its function. Their names gain
/// `user.`.
void hide_from_c_library(llvm::Module& module);

/// A division by zero then only gives an unspecified value, as on a GPU. Otherwise LLVM would conclude that the divisor
/// is not zero, and the host would trap.
void avoid_zero_divisors(llvm::Module& module);

/// The module of an entry, over its argument_block. Throws a rejection.
module::module compile_entry(llvm::Function& code, const entry& described, const compiler::loop_description& files,
                             const opencl_builtins& builtins);

/// Lowers an entry in the same way, but with its loops as they were written, and hands it to `read`. The hook has an
/// argument for each `local` parameter, and a helper's result has the slot after the last. `inlined` is given the hook
/// before anything is optimised.
void lower_entry(llvm::Function& code, const entry& described, const compiler::loop_description& files,
                 const opencl_builtins& builtins, llvm::function_ref<void(llvm::Function&)> inlined,
                 llvm::function_ref<void(compiler::loop_code&)> read);

}  // namespace ferry::frontend
