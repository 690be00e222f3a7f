// Turns LLVM's scalar evolution into the manifest's expressions, which the runtime evaluates for each call.
#pragma once

#include <memory>

#include <functional>
#include "compiler/ir/instructions.hpp"
#include "module/module.hpp"

namespace llvm {
class LoopInfo;
class ScalarEvolution;
}  // namespace llvm

namespace ferry::compiler {

/// Says, in terms of the indices and scalars, where the accesses of one hook fall and when they happen.
class footprint_analysis {
 public:
  /// The index or the scalar that a value is, if it is one. The width is filled in later. For the load of a pointer
  /// that never changes, it is an unknown node whose value is the buffer that has it.
  using leaf_finder = std::function<std::optional<module::node>(const llvm::Value&)>;

  footprint_analysis(llvm::Function& function, leaf_finder find_leaf);
  footprint_analysis(const footprint_analysis&) = delete;
  footprint_analysis& operator=(const footprint_analysis&) = delete;
  ~footprint_analysis();

  /// An access that matters only if a select or a phi takes this operand, or only if it does not.
  struct deciding_choice {
    const llvm::Use* arm;
    bool if_taken;
  };
  /// Sets the nodes, the offset and the conditions, and the update that the access is a part of.
  void describe(const memory_access& access, module::access& described, std::optional<deciding_choice> choice = {});
  /// The same where pointers are not lowered. The offset counts from `origin`.
  void describe_from(llvm::Value& origin, llvm::Value& pointer, const llvm::Instruction& at, module::access& described);
  /// As for an access whose offset is the number of the trip of the loop that has this header.
  void describe_trips(const llvm::BasicBlock& header, module::access& described);
  /// As for an access whose offset is this integer, and which has no condition.
  void describe_value(llvm::Instruction& integer, module::access& described);
  /// The value of the counter nodes of a loop, or of the unknown nodes of an instruction.
  std::int64_t number_of(const void* thing);
  llvm::LoopInfo& loops();
  llvm::ScalarEvolution& evolution();

  /// Whether the indices, the counters and the scalars decide an integer's value at `at`.
  bool is_decided(llvm::Value& integer, const llvm::Instruction& at);
  /// Lists those of the integers that differ between iterations or trips.
  void describe_inputs(llvm::ArrayRef<llvm::Value*> integers, const llvm::Instruction& at, module::stored_value& value);
  /// Makes an integer that is decided the only input.
  void describe_exactly(llvm::Value& integer, const llvm::Instruction& at, module::stored_value& value);
  bool are_equal(llvm::Value& a, llvm::Value& b);

 private:
  struct analyses;
  class translation;

  leaf_finder find_leaf_;
  std::unique_ptr<analyses> analyses_;
};

/// Whether the indices and scalars decide the offset, apart from a choice among offsets that they decide.
bool is_bounded(const module::access& access);

}  // namespace ferry::compiler
