#pragma once

// Finds checks: uses of a value from which nothing comes but that the iteration may fail, such as a test for overflow.

#include <llvm/ADT/DenseSet.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/Instructions.h>

#include <optional>

namespace ferry::compiler {

struct store_guard {
  llvm::BranchInst* branch;
  bool stores_if_true;
};

/// The function's blocks and branches must not change while it lives.
class check_finder {
 public:
  explicit check_finder(llvm::Function& function);

  bool is_check(const llvm::User& user, int depth = 0) const;

  /// If the store dominates all the branches of a check, this moves what they compute from `user` behind it.
  /// Otherwise it changes nothing, and returns false.
  bool move_after(llvm::User& user, llvm::Instruction& store);

  /// The branch that decides nothing but whether the store and some checks happen.
  std::optional<store_guard> guard_among_checks(llvm::StoreInst& store) const;

 private:
  bool fails_or_joins(const llvm::BasicBlock& way, const llvm::BasicBlock& join,
                      const llvm::StoreInst* allowed = nullptr, int depth = 0) const;

  const llvm::DenseSet<const llvm::BasicBlock*> returning_;
  const llvm::DominatorTree dominators_;
};

}  // namespace ferry::compiler
