#pragma once

// Carries the names of the user's variables through the optimiser. Each value that is assigned to one goes through a
// call that is named after it, which no pass can see through. Arrays and phis keep the names of their allocations.

#include <llvm/IR/Module.h>

#include <array>
#include <optional>
#include <string>

#include "compiler/ir/layout.hpp"

namespace ferry::frontend {

/// With these, Clang gives keep_names its names, and sends no `break` by way of the end of each scope that it leaves.
inline constexpr std::array options_for_translation{"-g", "-Xclang", "-disable-lifetime-markers"};

struct source_name {
  std::string text;
  bool is_unsigned = false;
};

/// Comes before anything is inlined.
void keep_names(llvm::Module& module, const compiler::loop_description& files);

/// Comes after inlining, and lets the optimiser see the constants that helpers were given.
void unname_constants(llvm::Function& function);

/// Comes last, and drops the names that would only be copies of other variables or of parameters.
void unname_copies(llvm::Function& function);

/// Whether it is such a call. Its value is that of its only argument.
bool is_naming(const llvm::Value& value);

/// Of such a call, a phi, a private array or a global.
std::optional<source_name> name_in_source(const llvm::Value& value);

}  // namespace ferry::frontend
