#pragma once

// Stores a file's unoptimised bitcode in its object, for the link step.

#include <llvm/IR/Module.h>

#include <string>
#include <vector>

namespace ferry::compiler {

/// A loop that the link step is to finish.
struct waiting_loop {
  llvm::GlobalVariable* image;             ///< its embedded_module, which the link step's will replace
  std::vector<llvm::Constant*> arguments;  ///< of its ferry_embed_loop
  bool has_module;                         ///< and so lacks only other files' targets
};

/// Adds the module's own bitcode to it, as plugin/unit.hpp describes. It also *pins* what a loop of another file may
/// need the address of: a static gets a hidden alias, and an inline function or variable is kept.
void embed_unit(llvm::Module& host, const std::vector<waiting_loop>& loops);

}  // namespace ferry::compiler
