#pragma once

// Gives an OpenMP loop what a lambda has: a closure with a table of its types. module/openmp_interface.hpp has its
// parts.

#include <llvm/IR/IRBuilder.h>

#include "plugin/openmp/host_code.hpp"
#include "plugin/openmp/variables.hpp"

namespace ferry::compiler {

/// Where a fold lies in the loop's value.
struct fold_slots {
  std::vector<std::int64_t> variables;
  std::int64_t is_set = none;  ///< a byte, for the folds that an iteration may leave alone
};

class loop_closure {
 public:
  loop_closure(const worksharing_loop& loop, body_variables variables);

  const body_variables& variables() const { return variables_; }
  /// The closure's types, and the loop's traits.
  const loop_description& description() const { return description_; }
  const openmp::loop_layout& layout() const { return layout_; }
  /// One for each of `variables().folds`.
  const std::vector<fold_slots>& slots() const { return slots_; }

  /// Makes the closure in the loop's function.
  llvm::Value* fill(llvm::IRBuilder<>& ir) const;
  /// In a hook, tells `replace` what stands for each input that is neither a local nor a fold.
  void read(llvm::IRBuilder<>& ir, llvm::Value* closure,
            llvm::function_ref<void(llvm::Value* input, llvm::Value* own)> replace) const;

 private:
  std::int64_t add_field(const llvm::Value& input, int type, llvm::Align alignment);
  void add_in_place(const private_pointer& each);
  void add_folds();
  int type_of(llvm::Type* given);
  int add_type(type made);

  const worksharing_loop& loop_;
  const llvm::DataLayout& sizes_;
  const body_variables variables_;
  loop_description description_;
  int any_pointer_;
  type root_{.kind = type_kind::record, .holds_pointers = true};
  llvm::Align alignment_{alignof(openmp::private_object)};
  llvm::DenseMap<const llvm::Value*, std::int64_t> offsets_;
  openmp::loop_layout layout_;
  std::vector<fold_slots> slots_;
};

}  // namespace ferry::compiler
