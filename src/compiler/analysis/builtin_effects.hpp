// What OpenCL's built-in functions read and write. They have no bodies that an analysis could look into.
#pragma once

#include <llvm/ADT/StringRef.h>
#include <llvm/IR/InstrTypes.h>

#include <optional>

namespace ferry::compiler {

struct memory_use {
  bool reads = false;
  bool writes = false;
};

/// `vload4` for `_Z6vload4mPU3AS1Kf`. Empty if the callee has a body, or is not known.
llvm::StringRef builtin_name(const llvm::CallBase& call);

/// What one of OpenCL's functions does with the memory or the image at an argument. Nothing if it is no such function.
std::optional<memory_use> builtin_use(llvm::StringRef name, unsigned argument);

}  // namespace ferry::compiler
