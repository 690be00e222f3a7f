#pragma once

// Turns single instructions into a nest's statements, and lists where their accesses fall.

#include <llvm/Analysis/LoopInfo.h>

#include <functional>
#include <map>
#include <stdexcept>

#include "compiler/analysis/footprint.hpp"
#include "compiler/emit/memory.hpp"

namespace ferry::compiler {

/// Why a body has no nest, in words that the trace prints after "plain, since".
struct unschedulable : std::runtime_error {
  using runtime_error::runtime_error;
};

module::register_kind register_kind_of(const llvm::Type* type);

class statement_maker {
 public:
  using operand_finder = std::function<int(const llvm::Value&)>;

  statement_maker(loop_code& loop, llvm::Function& function, module::nest& made);

  footprint_analysis& analysis() { return analysis_; }
  /// The place of a loop in the nest's list.
  int number_of(const llvm::Loop* inner) const { return inner != nullptr ? loop_numbers_.at(inner) : none; }

  /// Makes the statement for a constant, a scalar or an index.
  module::statement leaf(const llvm::Value& value);
  /// The statement has no guard yet. Throws `unschedulable`.
  module::statement statement_for(llvm::Instruction& at, const operand_finder& find);
  /// The node of a quotient or a remainder of the only index. None for any other instruction.
  int index_part(llvm::Instruction& at);
  std::string tables() const { return memory_.tables(); }

 private:
  int list_access(const memory_access& access);
  /// Adds an expression's nodes to those of the nest, and returns the places of its offset and its condition.
  std::pair<int, int> share(const module::access& described);

  loop_code& loop_;
  module::nest& nest_;
  footprint_analysis analysis_;
  memory_emitter memory_;
  llvm::DenseMap<const llvm::Loop*, int> loop_numbers_;
  std::map<std::int64_t, int> homes_;  ///< by the numbers that the analysis gives to loops and instructions
  std::map<module::node, int> shared_nodes_;
};

}  // namespace ferry::compiler
