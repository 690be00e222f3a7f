#pragma once

#include <llvm/ADT/DenseMap.h>
#include <llvm/ADT/DenseSet.h>
#include <llvm/IR/Function.h>

#include <vector>

#include "frontend/translate/c_expression.hpp"
#include "frontend/translate/c_names.hpp"

namespace ferry::frontend {

using instruction_set = llvm::DenseSet<const llvm::Instruction*>;

/// Decides which values of a lowered function get variables, and which are written out where they are used.
///
/// A value that is written out is computed at the statement that uses it, so that is where its own operands must still
/// be alive, and no store may lie between a load and that statement. A phi shares its variable with the values that
/// flow into it, unless two of them are alive at once.
class c_variables {
 public:
  struct variable {
    std::string name;
    std::string wanted_name;
    c_type type;
  };

  /// `conditional` must be written out, since they may run only under a `&&`, an `||` or a `?:`.
  c_variables(llvm::Function& function, const instruction_set& conditional);

  bool is_written_out(const llvm::Value& value) const { return written_out_.contains(&value); }
  /// module::none for a value that has no variable.
  int number_of(const llvm::Value& value) const;
  const variable& operator[](int number) const { return variables_[number]; }
  /// Until then, a variable's name is only its number.
  void name_in(name_scope& scope, int number) { variables_[number].name = scope.add(variables_[number].wanted_name); }

 private:
  void choose(const llvm::Instruction& at, bool is_conditional);
  bool is_alive_after(const llvm::Instruction& value, const llvm::Instruction& at);
  void share_variables(llvm::Function& function);
  void describe_variables();

  llvm::DenseSet<const llvm::Value*> written_out_;
  /// The statement for each time that a value is printed. A phi's operand is at the end of the block that it comes
  /// from.
  llvm::DenseMap<const llvm::Value*, std::vector<const llvm::Instruction*>> uses_;
  llvm::DenseMap<const llvm::Value*, llvm::DenseSet<const llvm::BasicBlock*>> alive_at_start_;
  std::vector<std::vector<const llvm::Instruction*>> sharers_;  ///< by variable; empty once merged into another
  llvm::DenseMap<const llvm::Value*, int> numbers_;
  std::vector<variable> variables_;
};

}  // namespace ferry::frontend
