#pragma once

#include <llvm/ADT/DenseMap.h>
#include <llvm/IR/InstrTypes.h>

#include "compiler/ir/optimizer.hpp"

namespace ferry::compiler {

/// Past this many instructions, with all helpers inlined, a body is refused.
inline constexpr std::size_t largest_body = 200'000;

/// Makes device copies of host functions and inlines them. Copies are shared by the loops of a translation unit.
class inliner {
 public:
  explicit inliner(optimizer& passes) : passes_(passes) {}

  /// A new copy, with nothing left in it that only the host understands.
  llvm::Function* copy_for_device(llvm::Function& original);
  /// Inlines every direct call that has a body and is not recursive. Returns whether there was one.
  bool inline_calls(llvm::Function& function);

  /// Whether a call has been left to choose its target at run time. The caller clears it.
  bool has_dispatched = false;

 private:
  llvm::Function* definition_of(const llvm::CallBase& call);

  optimizer& passes_;
  llvm::DenseMap<llvm::Function*, llvm::Function*> copies_;
};

bool is_recursive(const llvm::CallBase& call);

}  // namespace ferry::compiler
