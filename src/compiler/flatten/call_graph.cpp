#include "compiler/flatten/call_graph.hpp"

#include <llvm/ADT/SetVector.h>

#include "compiler/flatten/indirect_calls.hpp"

namespace ferry::compiler {

std::vector<llvm::Function*> call_graph::heads_with(llvm::Function& function) {
  if (!nodes_.contains(&function)) visit(function);
  return heads_.lookup(&function);
}

bool call_graph::are_in_one_cycle(llvm::Function& head, llvm::Function& other) const {
  return nodes_.lookup(&head).component == nodes_.lookup(&other).component;
}

void call_graph::clear() {
  nodes_.clear();
  open_.clear();
  heads_.clear();
}

/// Tarjan's algorithm. Returns the order of the earliest open function that this one reaches.
std::size_t call_graph::visit(llvm::Function& function) {
  const std::vector<llvm::Function*> callees = callees_of_(function);
  const std::size_t order = nodes_.size();
  nodes_[&function] = {callees, order};
  open_.push_back(&function);
  std::size_t earliest = order;
  for (llvm::Function* callee : callees) {
    if (!nodes_.contains(callee)) {
      earliest = std::min(earliest, visit(*callee));
    } else if (nodes_[callee].component == nullptr) {
      earliest = std::min(earliest, nodes_[callee].order);
    }
  }
  if (earliest < order) return earliest;
  const auto first = llvm::find(open_, &function);
  const std::vector<llvm::Function*> component(first, open_.end());
  open_.erase(first, open_.end());
  for (llvm::Function* member : component) nodes_[member].component = &function;
  if (component.size() > 1 || llvm::is_contained(callees, &function)) choose_heads(component);
  return earliest;
}

/// Dispatchers come first, since all the overrides then stand in one place.
void call_graph::choose_heads(const std::vector<llvm::Function*>& component) {
  llvm::SetVector<llvm::Function*> heads;
  for (llvm::Function* member : component) {
    if (is_dispatcher(*member)) heads.insert(member);
  }
  llvm::DenseSet<llvm::Function*> unseen(component.begin(), component.end());
  llvm::DenseSet<llvm::Function*> path;
  const std::function<void(llvm::Function*)> search = [&](llvm::Function* function) {
    if (path.contains(function)) heads.insert(function);
    if (heads.contains(function) || !unseen.erase(function)) return;
    path.insert(function);
    llvm::for_each(nodes_[function].callees, search);
    path.erase(function);
  };
  llvm::for_each(component, search);
  for (llvm::Function* head : heads) heads_[head].assign(heads.begin(), heads.end());
}

}  // namespace ferry::compiler
