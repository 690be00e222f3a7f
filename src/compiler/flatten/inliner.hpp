// Brings the helpers that a hook calls into it, since the later passes see only one function.
#pragma once

#include <llvm/ADT/DenseMap.h>
#include <llvm/IR/InstrTypes.h>

#include "compiler/flatten/call_graph.hpp"
#include "compiler/flatten/indirect_calls.hpp"
#include "compiler/flatten/parameters.hpp"
#include "compiler/ir/optimizer.hpp"

namespace ferry::compiler {

/// Past this many instructions, with all helpers inlined, a body is refused.
inline constexpr std::size_t largest_body = 200'000;

/// Makes device copies of host functions and inlines them. Copies are shared by the loops of a translation unit.
class inliner {
 public:
  explicit inliner(optimizer& passes);

  /// A new copy, with nothing left in it that only the host understands.
  llvm::Function* copy_for_device(llvm::Function& original);
  /// Inlines every direct call that has a body and is not recursive. Returns whether there was one.
  bool inline_calls(llvm::Function& function);
  /// Takes the next step with the calls that are left: it finds the targets of indirect calls, or else turns recursion
  /// into loops. These cost code, so the optimiser should have had its turn. Returns whether there was such a call.
  bool inline_hard_calls(llvm::Function& function, std::int64_t recursion_depth);
  /// Whether the calls that change a shared_ptr's counts are inlined. If not, they are left as they are.
  void follow_counts(bool is_wanted);

  /// Call it before each loop.
  void begin_loop();

  /// Whether a call of this loop's has been left to choose its target at run time.
  bool has_dispatched = false;
  /// Gets a copy of each guessed target, with its helpers inlined, and throws a refusal if no device can run it.
  std::function<void(llvm::Function&)> check_guess;

 private:
  llvm::Function* callee_of(const llvm::CallBase& call) const;
  llvm::Function& copy_of(llvm::Function& callee);
  std::vector<llvm::Function*> callees_of(llvm::Function& callee);
  bool inline_each(llvm::Function& function, llvm::function_ref<bool(llvm::Function&)> is_wanted);
  bool inline_hard_calls(llvm::Function& function, std::int64_t depth, llvm::ArrayRef<llvm::Function*> spared);
  bool inline_leaves(llvm::Function& body, llvm::ArrayRef<llvm::Function*> heads);
  recursion_head prepare_head(llvm::Function& head, std::int64_t depth);
  std::string objection_to_guess(llvm::Function& target);

  optimizer& passes_;
  llvm::DenseMap<llvm::Function*, llvm::Function*> copies_;
  call_graph graph_;
  llvm::DenseMap<llvm::Function*, llvm::Function*> head_bodies_;  ///< of this loop
  bool follows_counts_ = false;
  /// Rounds in which constant targets are called directly. A recursion through a pointer would never run out of them.
  static constexpr int most_folds = 6;
  int folds_left_ = most_folds;
};

/// Whether a helper was not inlined because it is among its own callers.
bool is_recursive(const llvm::CallBase& call);

}  // namespace ferry::compiler
