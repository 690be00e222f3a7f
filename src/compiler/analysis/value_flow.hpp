// Adds to each access what the dependence test must know about values, besides addresses.
#pragma once

#include <llvm/ADT/DenseSet.h>

#include "compiler/analysis/footprint.hpp"

namespace ferry::compiler {

/// Says where a hook's stored values come from, and when an access matters. With that, the dependence test can tell a
/// conflict that changes the result from a harmless one.
class value_flow {
 public:
  value_flow(llvm::Function& function, footprint_analysis& footprints);

  /// Does what footprint_analysis::describe does, and more.
  void describe(const memory_access& code, module::access& described);

 private:
  bool is_old_value(const memory_access& store, llvm::Value* value);
  bool may_be_old_value(const memory_access& store, llvm::Value* value, int depth = 0);
  module::stored_value::kind kind_of_value(const memory_access& store);
  void describe_store(const memory_access& store, module::access& described);
  void describe_value(const memory_access& store, module::stored_value& described);

  footprint_analysis& footprints_;
  llvm::DenseSet<const llvm::Value*> written_origins_;
};

}  // namespace ferry::compiler
