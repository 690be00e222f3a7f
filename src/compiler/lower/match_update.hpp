#pragma once

// Tells whether one store is an update, by following its value back to what its place held.

#include <llvm/Analysis/AliasAnalysis.h>

#include <optional>

#include "compiler/lower/find_checks.hpp"
#include "compiler/lower/find_updates.hpp"

namespace ferry::compiler {

/// A pointer as a base and a constant number of bytes.
using exact_place = std::pair<const llvm::Value*, std::int64_t>;

exact_place exact_place_of(const llvm::Instruction& access);

/// An update, with what is needed to tell whether anything else uses its values.
struct update_candidate : found_update {
  std::vector<llvm::Value*> inputs;            ///< the other operands of the steps
  std::vector<llvm::Value*> carriers;          ///< the loads and phis that bring the old value
  std::vector<llvm::StoreInst*> forwarded_by;  ///< stores whose values the optimiser used in place of a load
};

std::optional<update_candidate> match_update(llvm::StoreInst& store, llvm::AAResults& aliases);

/// Whether the guard makes the store a minimum or a maximum, whatever else it decides.
module::update_kind match_extreme(llvm::StoreInst& store, store_guard guard, llvm::AAResults& aliases);

/// As if the store stood at `end` and had this value. One that is just the old value has no steps.
std::optional<update_candidate> match_update_at(llvm::Instruction& end, llvm::Value* value, llvm::StoreInst& store,
                                                llvm::AAResults& aliases);

}  // namespace ferry::compiler
