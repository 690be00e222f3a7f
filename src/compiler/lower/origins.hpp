// Finds which origins each pointer may lead into, for the passes that lower pointers.
#pragma once

#include <llvm/ADT/DenseMap.h>
#include <llvm/ADT/SetVector.h>
#include <llvm/IR/Function.h>

namespace ferry::compiler {

/// Where a value may point. An origin is a source, a local variable, a table, a group's array, or a pointer
/// parameter of the hook.
struct provenance {
  llvm::SmallSetVector<llvm::Value*, 2> origins;
  bool names_constant = false;  ///< it may be the address of a function or a constant that is no origin
  bool is_from_data = false;    ///< it may have been loaded from the host's data
  bool is_address = false;      ///< it passed through memory or an integer, so only its bits tell where it points
  bool may_be_null = false;

  bool merge(const provenance& other);
};

/// Follows pointers through a function, and through the integers and local variables that carry them.
class origin_analysis {
 public:
  explicit origin_analysis(llvm::Function& function);

  provenance of(llvm::Value* value) const;

 private:
  bool visit(llvm::Instruction& at);

  llvm::DenseMap<llvm::Value*, provenance> values_;
  llvm::DenseMap<llvm::Value*, provenance> contents_;
};

bool is_origin(const llvm::Value& value);

}  // namespace ferry::compiler
