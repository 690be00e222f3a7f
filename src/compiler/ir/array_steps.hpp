#pragma once

// LLVM 22 simplifies `getelementptr [4 x i16], p, 0, i` to `getelementptr i16, p, i`. Later passes need the array's
// type, which bounds the index and tells one member from the next.

#include <llvm/IR/Function.h>
#include <llvm/IR/ValueHandle.h>

#include <map>
#include <vector>

namespace ferry::compiler {

/// Remembers a function's steps into arrays, so that they can be given their types again after LLVM's passes.
class array_steps {
 public:
  explicit array_steps(llvm::Function& function);

  /// Changes only the steps that still have their line, their start and their index.
  void restore() const;

 private:
  struct step {
    llvm::ArrayType* array;
    llvm::WeakTrackingVH start;
    llvm::WeakTrackingVH index;
  };

  llvm::Function& function_;
  std::map<const llvm::DILocation*, std::vector<step>> by_line_;
};

}  // namespace ferry::compiler
