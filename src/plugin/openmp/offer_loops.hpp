#pragma once

// Makes the code of each marked OpenMP loop offer its iterations to the runtime, and run them as before if it declines.

#include <llvm/IR/Module.h>

#include <vector>

namespace ferry::compiler {

/// A loop that still has to be compiled.
struct offered_loop {
  llvm::GlobalVariable* image;             ///< stands for its embedded_module
  std::vector<llvm::Constant*> arguments;  ///< as ferry_embed_loop takes them
};

bool uses_libomp(const llvm::Module& host);

std::vector<offered_loop> offer_openmp_loops(llvm::Module& host);

}  // namespace ferry::compiler
