#pragma once

// Gives CUDA's variables their places: in a group's memory, among a kernel's parameters, or in an item's registers.

#include "frontend/clang/entry.hpp"

namespace ferry::frontend {

/// Marks `__shared__` variables as local arrays, and `__constant__` ones that have a value as constants. It comes
/// before mark_variables.
void mark_cuda_variables(llvm::Module& module, const unit& source);

/// A copy of the entry with its calls inlined. The variables that a host would set, and then the shared memory whose
/// size a launch gives, become further parameters of it and of its signature.
llvm::Function& take_cuda_variables(llvm::Function& code, module::signature& signature, const unit& source);

/// The arguments of a kernel's `__launch_bounds__`, such as `64, 3`. Empty if it has none.
std::string launch_bounds_of(const clang::Decl& kernel);

/// Gives `threadIdx` and its kin their values, in a function that has its calls inlined.
void bind_cuda_indices(llvm::Function& code);

/// Whether it gives one of those indices, and one that is not the same for a whole block.
bool differs_between_items(const llvm::Instruction& at);

}  // namespace ferry::frontend
