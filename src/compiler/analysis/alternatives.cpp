#include "compiler/analysis/alternatives.hpp"

#include <llvm/ADT/DepthFirstIterator.h>
#include <llvm/IR/CFG.h>
#include <llvm/IR/Dominators.h>

namespace ferry::compiler {
namespace {

/// Whether a branch leads to one or the other, and never to both. Neither block may dominate the other.
bool exclude_each_other(llvm::BasicBlock* a, llvm::BasicBlock* b, const llvm::DominatorTree& dominators) {
  llvm::BasicBlock* fork = dominators.findNearestCommonDominator(a, b);
  const auto leads_to = [&](llvm::BasicBlock* from, const llvm::BasicBlock* to) {
    llvm::df_iterator_default_set<llvm::BasicBlock*> seen;
    seen.insert(fork);
    return llvm::is_contained(llvm::depth_first_ext(from, seen), to);
  };
  return !leads_to(a, b) && !leads_to(b, a);
}

}  // namespace

void mark_alternatives(loop_code& loop, const std::vector<traced_access>& accesses) {
  std::vector<module::buffer>& buffers = loop.result().buffers;
  const auto is_written = [&](const traced_access& each) { return buffers[each.buffer].use != module::role::read; };
  int tests_left = 2000;  // after which any pair counts
  for (const hook& each : loop.hooks()) {
    const llvm::DominatorTree dominators(*each.function);
    for (const traced_access& own : accesses) {
      if (own.in != &each || own.code.writes() || !is_written(own)) continue;
      for (const traced_access& other : accesses) {
        bool& is_marked = buffers[other.buffer].is_alternative;
        if (is_marked || other.in != &each || is_written(other) || other.code.size() != own.code.size()) continue;
        llvm::BasicBlock* a = own.code.at->getParent();
        llvm::BasicBlock* b = other.code.at->getParent();
        if (dominators.dominates(a, b) || dominators.dominates(b, a)) continue;
        is_marked = --tests_left < 0 || exclude_each_other(a, b, dominators);
      }
    }
  }
}

}  // namespace ferry::compiler
