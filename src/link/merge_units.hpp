#pragma once

// Gathers into one module the loops to finish, and all that they can reach in the chosen units.

#include <llvm/IR/Module.h>

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "compiler/ir/layout.hpp"
#include "link/find_units.hpp"

namespace ferry::link {

struct merged_loop {
  llvm::GlobalVariable* image;             ///< what the loop's own object has
  std::vector<llvm::Constant*> arguments;  ///< of its ferry_embed_loop
};

struct merged_program {
  std::unique_ptr<llvm::Module> code;
  std::vector<merged_loop> loops;
  compiler::loop_description surroundings;  ///< of all the units that gave code
  /// The symbols under which the objects have the statics and the inline definitions that they pinned.
  std::map<const llvm::GlobalValue*, std::string> pinned;
};

/// No body is taken for the `wrapped` symbols, since the linker gives their callers another.
merged_program merge_units(llvm::LLVMContext& context, const std::vector<chosen_unit>& units,
                           const std::vector<std::string>& wrapped);

}  // namespace ferry::link
