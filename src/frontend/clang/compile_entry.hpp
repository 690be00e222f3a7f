#pragma once

// Takes a kernel's entry through the loop compiler, to a module.

#include "compiler/ir/layout.hpp"
#include "frontend/clang/entry.hpp"
#include "frontend/clang/opencl_builtins.hpp"

namespace ferry::frontend {

/// How a work-item is given the memory of its `local` parameters.
enum class local_passing : std::uint8_t {
  one_block,  ///< with each one's offset in its slot, as ferry::launch's skeleton does
  apart,      ///< an argument for each
};

/// Marks the variables of kernel source for what they are on a device, since they have no place on any host.
void mark_variables(llvm::Module& module);

/// OpenCL C has no C library, so a user's `memset` or `abort` must not be taken for its function. Their names gain
/// `user.`.
void hide_from_c_library(llvm::Module& module);

/// The module of an entry, over its argument_block. A helper's result has the slot after the last. Throws a rejection.
module::module compile_entry(llvm::Function& code, const entry& described, local_passing locals,
                             const compiler::loop_description& files, const opencl_builtins& builtins);

}  // namespace ferry::frontend
