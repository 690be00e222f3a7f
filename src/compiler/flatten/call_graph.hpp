#pragma once

// Finds recursion, in a call graph that is made only as far as a body reaches.

#include <llvm/ADT/DenseMap.h>
#include <llvm/ADT/DenseSet.h>
#include <llvm/IR/Function.h>

#include <functional>
#include <vector>

namespace ferry::compiler {

/// Each cycle of calls passes through a *head*. So inlining all other functions comes to an end.
class call_graph {
 public:
  using callee_finder = std::function<std::vector<llvm::Function*>(llvm::Function&)>;

  explicit call_graph(callee_finder callees_of) : callees_of_(std::move(callees_of)) {}

  /// If the function is a head: all heads that it may call and be called by, itself among them. Otherwise nothing.
  std::vector<llvm::Function*> heads_with(llvm::Function& function);
  /// Whether each may call the other, directly or not. The head must have been asked about.
  bool are_in_one_cycle(llvm::Function& head, llvm::Function& other) const;
  void clear();

 private:
  struct node {
    std::vector<llvm::Function*> callees;
    std::size_t order = 0;
    const llvm::Function* component = nullptr;  ///< its first member; null until that is complete
  };

  std::size_t visit(llvm::Function& function);
  void choose_heads(const std::vector<llvm::Function*>& component);

  callee_finder callees_of_;
  llvm::DenseMap<llvm::Function*, node> nodes_;
  std::vector<llvm::Function*> open_;
  llvm::DenseMap<llvm::Function*, std::vector<llvm::Function*>> heads_;
};

}  // namespace ferry::compiler
