#pragma once

// Finds updates: stores such as `a[k] += x` and `a[k] = std::max(a[k], x)`, which may happen in any order.

#include <llvm/ADT/SetVector.h>
#include <llvm/IR/Instructions.h>

#include <array>
#include <vector>

#include "compiler/ir/layout.hpp"
#include "module/module.hpp"

namespace ferry::compiler {

/// A store whose value is computed from what its place holds. Nothing but a check uses the old value or the new one.
struct found_update {
  llvm::StoreInst* store = nullptr;
  module::update_kind kind = module::update_kind::none;
  llvm::SetVector<llvm::Value*> olds;         ///< the values that stand for what the place holds
  llvm::SetVector<llvm::Instruction*> steps;  ///< from those to the stored value and the guard, each after its operands
  /// In `if (x > a[k]) a[k] = x`, the branch that leads to the store.
  llvm::BranchInst* guard = nullptr;
  /// Where checks, such as a test for overflow, use the old value or a step. The store dominates each.
  std::vector<llvm::Use*> checked;
  /// False for a member of a packed struct, for a type such as `__int128`, and if a check precedes the store or depends
  /// on the guard.
  bool can_be_atomic = true;
};

/// It needs no lowering, so it serves the host's code too. Where the optimiser has merged the stores of two branches,
/// or has computed a later check's condition before the store, this undoes that.
std::vector<found_update> find_updates(llvm::Function& function);

/// Removes each store of what its place already holds, which could undo another iteration's update.
void drop_stores_of_old_values(llvm::Function& function);

/// A store's line and column, and those of the user's call that leads to it. All copies of a body agree on them.
using store_position = std::array<unsigned, 4>;
store_position position_of(const loop_description& description, const llvm::StoreInst& store);

/// Whether no other iteration can see what the store writes.
bool is_private(const llvm::StoreInst& store);

}  // namespace ferry::compiler
