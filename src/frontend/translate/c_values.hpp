#pragma once

#include "frontend/translate/c_function.hpp"
#include "frontend/translate/c_statements.hpp"

namespace ferry::frontend {

/// Writes the statements of a lowered function, but for those that branch.
class c_values {
 public:
  c_values(compiler::loop_code& loop, const c_function& function, const c_variables& variables, c_file& file)
      : loop_(loop), function_(function), variables_(variables), file_(file) {}

  /// Adds the statement for an instruction, if it needs one.
  void add(llvm::Instruction& at, c_block& block);

  /// Adds the assignments to the phis of `to`.
  void add_moves(const llvm::BasicBlock& from, const llvm::BasicBlock& to, c_block& block);

  /// An `if` with no arms yet.
  c_statement branch_on(const llvm::Value& condition);

  std::string return_statement() const { return function_.return_statement(); }

 private:
  c_expression operand(const llvm::Value* value);
  c_expression compute(const llvm::Instruction& at);
  void add_terms(const llvm::Value* value, std::int64_t factor, c_offset& offset);
  c_expression place(const compiler::memory_access& access, const c_object& object);
  c_expression atomic(const compiler::memory_access& access, const c_object& object);
  c_statement assign(int variable, const c_expression& value);
  c_statement plain(std::string text);

  compiler::loop_code& loop_;
  const c_function& function_;
  const c_variables& variables_;
  c_file& file_;
  std::set<int> reads_;  ///< the variables that the statement so far names
};

}  // namespace ferry::frontend
