#include "plugin/openmp/match_folds.hpp"

#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/CFG.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/PatternMatch.h>

#include "compiler/ir/math_functions.hpp"

namespace ferry::compiler {
namespace {

/// Nothing has inferred attributes yet, so this looks into helpers such as `operator[]`.
bool may_change_memory(const llvm::Instruction& at, int depth = 0) {
  constexpr int deepest = 6;
  if (const auto* store = llvm::dyn_cast<llvm::StoreInst>(&at); store != nullptr && depth > 0)
    return !llvm::isa<llvm::AllocaInst>(llvm::getUnderlyingObject(store->getPointerOperand()));
  const auto* call = llvm::dyn_cast<llvm::CallBase>(&at);
  if (call == nullptr) return at.mayWriteToMemory();
  if (call->onlyReadsMemory() || call->isLifetimeStartOrEnd() || math_function(*call)) return false;
  const llvm::Function* callee = call->getCalledFunction();
  return callee == nullptr || callee->isDeclaration() || callee->isInterposable() || depth == deepest ||
         llvm::any_of(llvm::instructions(*callee),
                      [&](const llvm::Instruction& inner) { return may_change_memory(inner, depth + 1); });
}

/// Whether `again` computes anew what `tested` was when `test` ended, if nothing has been written since.
bool is_same_value(const llvm::Value* tested, const llvm::Value* again, const llvm::BasicBlock& test) {
  if (tested == again) return true;
  const auto* first = llvm::dyn_cast<llvm::Instruction>(tested);
  const auto* second = llvm::dyn_cast<llvm::Instruction>(again);
  if (first == nullptr || second == nullptr || first->getParent() != &test ||
      llvm::isa<llvm::PHINode, llvm::AllocaInst>(first) || !first->isSameOperationAs(second))
    return false;
  const auto writes = [](const llvm::Instruction& at) { return may_change_memory(at); };
  return std::none_of(first->getIterator(), test.end(), writes) &&
         llvm::all_of(llvm::zip(first->operands(), second->operands()),
                      [&](const auto& both) { return is_same_value(std::get<0>(both), std::get<1>(both), test); });
}

/// The blocks that run only if the branch is taken. Empty unless they all lead on to its other successor, and no value
/// there tells which way it went.
llvm::SetVector<llvm::BasicBlock*> guarded_blocks(const worksharing_loop& loop, const llvm::BranchInst& branch) {
  llvm::BasicBlock* after = branch.getSuccessor(1);
  llvm::SetVector<llvm::BasicBlock*> guarded;
  guarded.insert(branch.getSuccessor(0));
  for (std::size_t k = 0; k < guarded.size(); ++k) {
    if (llvm::succ_empty(guarded[k]) || !loop.body.contains(guarded[k])) return {};
    for (llvm::BasicBlock* next : llvm::successors(guarded[k])) {
      if (next != after && !next->isLandingPad()) guarded.insert(next);
    }
  }
  const auto is_entered_from_outside = [&](llvm::BasicBlock* block) {
    return llvm::any_of(llvm::predecessors(block),
                        [&](llvm::BasicBlock* from) { return from != branch.getParent() && !guarded.contains(from); });
  };
  if (!after->phis().empty() || llvm::any_of(guarded, is_entered_from_outside)) return {};
  return guarded;
}

/// Whether the second always runs when the first has, and the other way round.
bool follows_straight(const llvm::BasicBlock* first, const llvm::BasicBlock* second) {
  for (; first != second; second = second->getSinglePredecessor()) {
    const llvm::BasicBlock* before = second->getSinglePredecessor();
    if (before == nullptr || !llvm::isa<llvm::InvokeInst>(before->getTerminator())) return false;
  }
  return true;
}

}  // namespace

bool is_sum(const worksharing_loop& loop, const thread_variable& variable) {
  using namespace llvm::PatternMatch;
  const std::vector<llvm::StoreInst*> stores = accesses_in<llvm::StoreInst>(loop, *variable.place);
  const auto is_addition = [&](llvm::StoreInst* store) {
    llvm::Value* old = nullptr;
    const auto own = m_CombineAnd(m_Value(old), m_OneUse(m_Load(m_Specific(variable.place))));
    llvm::Value* sum = store->getValueOperand();
    const bool adds = match(sum, m_c_Add(own, m_Value())) || match(sum, m_Sub(own, m_Value())) ||
                      match(sum, m_c_FAdd(own, m_Value())) || match(sum, m_FSub(own, m_Value())) ||
                      match(sum, m_Intrinsic<llvm::Intrinsic::fmuladd>(m_Value(), m_Value(), own));
    const auto lies_between = [&](const llvm::StoreInst* other) {
      return other->getParent() == store->getParent() && llvm::cast<llvm::Instruction>(old)->comesBefore(other) &&
             other->comesBefore(store);
    };
    return adds && sum->hasOneUse() && llvm::cast<llvm::Instruction>(old)->getParent() == store->getParent() &&
           llvm::none_of(stores, lies_between);
  };
  return !variable.type->isVectorTy() && accesses_in<llvm::LoadInst>(loop, *variable.place).size() == stores.size() &&
         llvm::all_of(stores, is_addition);
}

std::optional<fold> match_extreme(const worksharing_loop& loop, const thread_variable& variable,
                                  llvm::ArrayRef<thread_variable> results) {
  const std::vector<llvm::LoadInst*> loads = accesses_in<llvm::LoadInst>(loop, *variable.place);
  const std::vector<llvm::StoreInst*> stores = accesses_in<llvm::StoreInst>(loop, *variable.place);
  if (loads.size() != 1 || stores.size() != 1 || !loads[0]->hasOneUse()) return std::nullopt;
  const auto* test = llvm::dyn_cast<llvm::CmpInst>(loads[0]->user_back());
  if (test == nullptr || test->isEquality() || !test->hasOneUse()) return std::nullopt;
  const auto* branch = llvm::dyn_cast<llvm::BranchInst>(test->user_back());
  const bool is_old_first = test->getOperand(0) == loads[0];
  if (branch == nullptr ||
      !is_same_value(test->getOperand(is_old_first ? 1 : 0), stores[0]->getValueOperand(), *branch->getParent()))
    return std::nullopt;

  fold found{fold::kind::extreme, {variable}, is_old_first ? test->getSwappedPredicate() : test->getPredicate()};
  const llvm::SetVector<llvm::BasicBlock*> guarded = guarded_blocks(loop, *branch);
  if (!guarded.contains(stores[0]->getParent())) return std::nullopt;
  for (llvm::BasicBlock* block : guarded) {
    for (llvm::Instruction& at : *block) {
      if (&at == stores[0] || !may_change_memory(at)) continue;
      const auto* result = llvm::find_if(
          results, [&](const thread_variable& each) { return each.place == llvm::getLoadStorePointerOperand(&at); });
      const bool goes_along =
          result != results.end() && accesses_in<llvm::Instruction>(loop, *result->place).size() == 1 &&
          (follows_straight(block, stores[0]->getParent()) || follows_straight(stores[0]->getParent(), block));
      if (!goes_along) return std::nullopt;
      found.variables.push_back(*result);
    }
  }
  return found;
}

}  // namespace ferry::compiler
