#include "compiler/lower/find_checks.hpp"

#include <llvm/ADT/SetVector.h>
#include <llvm/IR/Instructions.h>

#include "compiler/ir/failures.hpp"

namespace ferry::compiler {
namespace {

constexpr int deepest_check = 12;

}  // namespace

check_finder::check_finder(llvm::Function& function)
    : returning_(blocks_that_can_return(function)), dominators_(function) {}

bool check_finder::is_check(const llvm::User& user, int depth) const {
  const auto& at = llvm::cast<llvm::Instruction>(user);
  if (!returning_.contains(at.getParent())) return true;  // such as a print of the value before the failure
  if (const auto* branch = llvm::dyn_cast<llvm::BranchInst>(&at)) {
    return fails_or_joins(*branch->getSuccessor(0), *branch->getSuccessor(1)) ||
           fails_or_joins(*branch->getSuccessor(1), *branch->getSuccessor(0));
  }
  return depth < deepest_check && !at.mayReadOrWriteMemory() && !at.isTerminator() &&
         llvm::all_of(at.users(), [&](const llvm::User* next) { return is_check(*next, depth + 1); });
}

bool check_finder::move_after(llvm::User& user, llvm::Instruction& store) {
  llvm::SetVector<llvm::Instruction*> early;
  const auto add_if_early = [&](llvm::User* each) {
    auto* at = llvm::cast<llvm::Instruction>(each);
    if (!dominators_.dominates(&store, at)) early.insert(at);
  };
  add_if_early(&user);
  for (std::size_t k = 0; k < early.size(); ++k) {
    llvm::Instruction* at = early[k];
    const bool must_stay = at->isTerminator() || llvm::isa<llvm::PHINode>(at) || at->mayReadOrWriteMemory();
    if (must_stay || !dominators_.dominates(at, &store)) return false;
    llvm::for_each(at->users(), add_if_early);
  }
  // All that dominate one instruction lie on one path, so dominance sorts them.
  auto in_order = early.takeVector();
  llvm::sort(in_order, [&](const auto* a, const auto* b) { return dominators_.dominates(a, b); });
  for (llvm::Instruction* each : llvm::reverse(in_order)) each->moveAfter(&store);
  return true;
}

std::optional<store_guard> check_finder::guard_among_checks(llvm::StoreInst& store) const {
  llvm::BasicBlock* way = store.getParent();
  for (int depth = 0; depth < deepest_check; ++depth) {
    llvm::BasicBlock* before = way->getSinglePredecessor();
    auto* branch = before != nullptr ? llvm::dyn_cast<llvm::BranchInst>(before->getTerminator()) : nullptr;
    if (branch == nullptr) break;
    if (branch->isConditional() && !is_check(*branch)) {
      const bool if_true = branch->getSuccessor(0) == way;
      if (!fails_or_joins(*way, *branch->getSuccessor(if_true ? 1 : 0), &store)) break;
      return store_guard{branch, if_true};
    }
    way = before;
  }
  return std::nullopt;
}

/// Whether each path from `way` fails, or comes to `join` and has made no difference. If a store is `allowed` on the
/// way, checks behind the join may tell whether it happened.
bool check_finder::fails_or_joins(const llvm::BasicBlock& way, const llvm::BasicBlock& join,
                                  const llvm::StoreInst* allowed, int depth) const {
  if (!returning_.contains(&way)) return true;
  if (&way == &join)
    return llvm::all_of(join.phis(), [&](const llvm::PHINode& phi) { return allowed != nullptr && is_check(phi); });
  const auto writes = [&](const llvm::Instruction& at) { return &at != allowed && at.mayWriteToMemory(); };
  const auto goes_on = [&](const llvm::BasicBlock* next) { return fails_or_joins(*next, join, allowed, depth + 1); };
  return depth < deepest_check && llvm::isa<llvm::BranchInst>(way.getTerminator()) && llvm::none_of(way, writes) &&
         llvm::all_of(llvm::successors(&way), goes_on);
}

}  // namespace ferry::compiler
