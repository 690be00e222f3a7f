#pragma once

// Says what each pointer of a flattened hook may point into, and how far in.

#include <llvm/ADT/MapVector.h>

#include "compiler/ir/instructions.hpp"
#include "compiler/ir/loop_code.hpp"

namespace ferry::compiler {

/// The bases that a value may count from, each with the offsets from it. A base is an origin, a global, an allocation
/// of scratch memory, or a *link*: an instruction that gets a pointer from memory outside the iteration.
struct pointer_targets {
  llvm::SmallMapVector<llvm::Value*, module::offset_set, 2> bases;
  bool is_address = false;  ///< it passed through memory or an integer, so only its bits tell its base

  /// Whether every base is the iteration's own, or its group's.
  bool is_own() const;
};

bool is_own_base(const llvm::Value& base);
bool is_link(const llvm::Value& base);

/// It follows pointers through integers too, and tells the fields of local objects apart.
class points_to {
 public:
  points_to(const loop_code& loop, llvm::Function& function);

  pointer_targets of(llvm::Value* value) const;
  bool stores_pointers_outside() const { return stores_pointers_outside_; }
  /// Whether a store of integers may change what it loads, as the copy or the clearing of a struct does.
  bool may_be_overwritten(const memory_access& load) const;

 private:
  /// What one store or copy has put into a local object.
  struct kept_value {
    module::offset_set at;
    std::int64_t size = 0;
    pointer_targets value;
  };

  bool merge(pointer_targets& into, const pointer_targets& more, bool widens) const;
  pointer_targets compute(llvm::Instruction& at);
  pointer_targets access(const memory_access& code);
  bool may_meet(const pointer_targets& a, std::int64_t a_size, const pointer_targets& b, std::int64_t b_size,
                int depth = 0) const;
  bool may_hold_pointers(const llvm::Value& base) const;

  const loop_code& loop_;
  llvm::DenseMap<llvm::Value*, pointer_targets> values_;
  llvm::DenseMap<llvm::Value*, llvm::MapVector<llvm::Instruction*, kept_value>> contents_;
  std::vector<memory_access> integer_stores_;
  pointer_targets stored_outside_;
  bool stores_pointers_outside_ = false;
  bool has_changed_ = true;
  int round_ = 0;
};

}  // namespace ferry::compiler
