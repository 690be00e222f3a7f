#include "compiler/lower/match_update.hpp"

#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/CFG.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/PatternMatch.h>

#include "compiler/ir/math_functions.hpp"

namespace ferry::compiler {
namespace {

using module::update_kind;

bool is_widening_or_narrowing(const llvm::Value* value) {
  return llvm::isa<llvm::TruncInst, llvm::ZExtInst, llvm::SExtInst, llvm::FPTruncInst, llvm::FPExtInst>(value);
}

llvm::Value* before_conversions(llvm::Value* value) {
  while (llvm::isa<llvm::CastInst>(value)) value = llvm::cast<llvm::CastInst>(value)->getOperand(0);
  return value;
}

bool asks_if_less(const llvm::CmpInst& comparison) {
  using relation = llvm::CmpInst;
  return llvm::is_contained({relation::ICMP_SLT, relation::ICMP_ULT, relation::FCMP_OLT, relation::FCMP_ULT},
                            comparison.getStrictPredicate());
}

/// A step's kind, and which operands may carry the old value through it, as bits.
std::pair<update_kind, unsigned> role_of(const llvm::Instruction& step) {
  using namespace llvm::PatternMatch;
  constexpr unsigned first = 1;
  constexpr unsigned either = 3;
  constexpr unsigned addend = 4;
  // Clang reads a bool as the lowest bit of its byte.
  if (step.getType()->isIntegerTy(8) && match(&step, m_And(m_Value(), m_One()))) return {update_kind::none, first};
  switch (step.getOpcode()) {
    case llvm::Instruction::Add:
    case llvm::Instruction::FAdd: return {update_kind::add, either};
    case llvm::Instruction::Sub:
    case llvm::Instruction::FSub: return {update_kind::add, first};
    case llvm::Instruction::Mul:
    case llvm::Instruction::FMul: return {update_kind::multiply, either};
    case llvm::Instruction::Shl:
    case llvm::Instruction::FDiv: return {update_kind::multiply, first};
    case llvm::Instruction::And: return {update_kind::bit_and, either};
    case llvm::Instruction::Or: return {update_kind::bit_or, either};
    case llvm::Instruction::Xor: return {update_kind::bit_xor, either};
    default: break;
  }
  if (is_widening_or_narrowing(&step)) return {update_kind::none, first};
  if (const auto* extreme = llvm::dyn_cast<llvm::MinMaxIntrinsic>(&step))
    return {llvm::ICmpInst::isLT(extreme->getPredicate()) ? update_kind::minimum : update_kind::maximum, either};
  const auto* call = llvm::dyn_cast<llvm::CallInst>(&step);
  const std::string function = call != nullptr ? math_function(*call).value_or("") : "";
  if (function == "fmin") return {update_kind::minimum, either};
  if (function == "fmax") return {update_kind::maximum, either};
  if (function == "fma" || function == "ferry_multiply_add") return {update_kind::add, addend};
  return {update_kind::none, 0};
}

/// Follows a store's value back to what its place held at `end`.
class update_matcher {
 public:
  update_matcher(llvm::StoreInst& store, llvm::Instruction& end, llvm::AAResults& aliases)
      : store_(store), end_(end), place_(exact_place_of(store)), aliases_(aliases) {
    found_.store = &store;
  }

  std::optional<update_candidate> match_value(llvm::Value* value) {
    if (tries([&] { return follow(value, 0); }) || (is_integer() && follow_any(value, 0))) return std::move(found_);
    return std::nullopt;
  }

  std::optional<update_candidate> match_guard(store_guard guard) {
    llvm::Value* condition = guard.branch->getCondition();
    llvm::Value* stored = store_.getValueOperand();
    found_.guard = guard.branch;
    if (const auto* comparison = llvm::dyn_cast<llvm::CmpInst>(condition)) {
      for (llvm::Value* side : comparison->operands()) {
        llvm::Value* old = before_conversions(side);
        if (tries([&] { return is_held(old) && follow_choice(condition, old, stored, !guard.stores_if_true); }))
          return std::move(found_);
      }
    }
    if (!is_integer() || !follow_any(condition, 0)) return std::nullopt;
    if (!follow_any(stored, 0)) found_.inputs.push_back(stored);
    return std::move(found_);
  }

 private:
  bool is_integer() const { return store_.getValueOperand()->getType()->isIntegerTy(); }

  bool is_at_place(const llvm::Instruction& at) const {
    return llvm::isa<llvm::LoadInst, llvm::StoreInst>(at) && !at.isAtomic() && !at.isVolatile() &&
           exact_place_of(at) == place_;
  }

  bool may_overwrite(llvm::Instruction& at) const {
    const auto* call = llvm::dyn_cast<llvm::CallBase>(&at);
    return at.mayWriteToMemory() && (call == nullptr || !math_function(*call)) &&
           llvm::isModSet(aliases_.getModRefInfo(&at, llvm::MemoryLocation::get(&store_)));
  }

  /// Whether the place holds `value` at the end, on every path. If so, it becomes one of the old values.
  bool is_held(llvm::Value* value) {
    const auto touches_place = [&](const llvm::User* user) {
      return is_at_place(*llvm::cast<llvm::Instruction>(user));
    };
    auto* made = llvm::dyn_cast<llvm::Instruction>(value);
    if (made == nullptr || value->getType() != store_.getValueOperand()->getType()) return false;
    if (!llvm::isa<llvm::PHINode>(made) && !is_at_place(*made) && llvm::none_of(made->users(), touches_place))
      return false;

    update_candidate grown = found_;
    llvm::SetVector<std::pair<llvm::Instruction*, llvm::Value*>> paths;
    paths.insert({&end_, value});
    int budget = 2000;
    for (std::size_t k = 0; k < paths.size(); ++k) {
      const auto [from, wanted] = paths[k];
      llvm::Instruction* at = from->getPrevNode();
      for (; at != nullptr && (at != wanted || llvm::isa<llvm::PHINode>(at)); at = at->getPrevNode()) {
        if (at == place_.first || --budget == 0) return false;
        if (may_overwrite(*at)) break;
      }
      if (at != nullptr) {
        if (!is_at_place(*at) || (at != wanted && at->getOperand(0) != wanted)) return false;
        at == wanted ? grown.carriers.push_back(at) : grown.forwarded_by.push_back(llvm::cast<llvm::StoreInst>(at));
        continue;
      }
      llvm::BasicBlock* block = from->getParent();
      if (block->isEntryBlock()) return false;
      auto* phi = llvm::dyn_cast<llvm::PHINode>(wanted);
      if (phi != nullptr && phi->getParent() == block) grown.carriers.push_back(phi);
      for (llvm::BasicBlock* before : llvm::predecessors(block))
        paths.insert({before->getTerminator(), wanted->DoPHITranslation(block, before)});
    }
    grown.olds.insert(value);
    found_ = std::move(grown);
    return true;
  }

  bool add_step(llvm::Instruction* step, update_kind kind) {
    if (found_.kind == update_kind::none) found_.kind = kind;
    found_.steps.insert(step);
    return kind == update_kind::none || kind == found_.kind;
  }

  /// Leaves nothing behind if `attempt` fails.
  bool tries(const auto& attempt) {
    update_candidate before = found_;
    if (attempt()) return true;
    found_ = std::move(before);
    return false;
  }

  /// Whether `condition` only compares the old value with `rival`, and so picks the smaller or the larger.
  bool follow_choice(llvm::Value* condition, llvm::Value* old, llvm::Value* rival, bool keeps_if_true) {
    update_kind kind = update_kind::none;
    const auto is_old = [&](llvm::Value* value) { return before_conversions(value) == before_conversions(old); };
    const auto is_rival = [&](llvm::Value* value) { return before_conversions(value) == before_conversions(rival); };
    const auto visit = [&](const auto& self, llvm::Value* value, int depth) -> bool {
      if (found_.olds.contains(value) || value == old || llvm::isa<llvm::Constant>(value)) return true;
      if (is_rival(value)) return found_.inputs.push_back(value), true;
      auto* step = llvm::dyn_cast<llvm::Instruction>(value);
      if (step == nullptr || depth > 4) return false;
      const bool is_logic =
          step->getType()->isIntegerTy(1) && llvm::isa<llvm::CmpInst, llvm::BinaryOperator, llvm::SelectInst>(step);
      if (!is_logic && !(llvm::isa<llvm::CastInst>(step) && is_old(step))) return false;
      const auto* comparison = llvm::dyn_cast<llvm::CmpInst>(step);
      if (comparison != nullptr && !comparison->isCommutative() && llvm::any_of(step->operands(), is_old) &&
          llvm::any_of(step->operands(), is_rival)) {
        const bool says_old_is_less = asks_if_less(*comparison) == is_old(step->getOperand(0));
        kind = says_old_is_less == keeps_if_true ? update_kind::minimum : update_kind::maximum;
      }
      return llvm::all_of(step->operands(), [&](llvm::Value* next) { return self(self, next, depth + 1); }) &&
             add_step(step, kind);
    };
    found_.inputs.push_back(rival);
    return visit(visit, condition, 0) && kind != update_kind::none;
  }

  /// Takes every operation that the old value goes through, as those on a bit-field or of a saturating count.
  bool follow_any(llvm::Value* value, int depth) {
    auto* step = llvm::dyn_cast<llvm::Instruction>(value);
    if (step != nullptr && (found_.steps.contains(step) || is_held(step))) return true;
    if (step == nullptr || depth == deepest || unrelated_.contains(step) || step->getType()->isPointerTy() ||
        (!step->isIntDivRem() && (step->mayReadFromMemory() || !llvm::isSafeToSpeculativelyExecute(step))))
      return false;
    std::vector<llvm::Value*> others;
    for (const llvm::Use& operand : step->operands()) {
      // Another iteration's value could be a divisor of zero.
      const bool is_divisor = step->isIntDivRem() && operand.getOperandNo() == 1;
      if (is_divisor || !follow_any(operand, depth + 1)) others.push_back(operand);
    }
    if (others.size() == step->getNumOperands()) return unrelated_.insert(step), false;
    llvm::append_range(found_.inputs, others);
    return add_step(step, update_kind::other);
  }

  bool follow_select(llvm::SelectInst& select, int depth) {
    for (const unsigned arm : {1U, 2U}) {
      llvm::Value* old = select.getOperand(arm);
      llvm::Value* rival = select.getOperand(3 - arm);
      if (tries([&] { return follow(old, depth) && follow_choice(select.getCondition(), old, rival, arm == 1); }))
        return add_step(&select, update_kind::none);
    }
    found_.inputs.push_back(select.getCondition());
    return follow(select.getTrueValue(), depth) && follow(select.getFalseValue(), depth) &&
           add_step(&select, update_kind::none);
  }

  bool follow(llvm::Value* value, int depth) {
    if (is_held(value)) return true;
    auto* step = llvm::dyn_cast<llvm::Instruction>(value);
    if (step == nullptr || depth == deepest || --steps_left_ < 0) return false;
    if (auto* select = llvm::dyn_cast<llvm::SelectInst>(step)) return follow_select(*select, depth + 1);
    const auto [kind, carrying] = role_of(*step);
    for (unsigned k = 0; carrying >> k != 0; ++k) {
      if ((carrying >> k & 1) == 0 || !tries([&] { return follow(step->getOperand(k), depth + 1); })) continue;
      for (const llvm::Use& other : step->operands()) {
        if (other.getOperandNo() != k) found_.inputs.push_back(other);
      }
      return add_step(step, kind);
    }
    return false;
  }

  static constexpr int deepest = 32;

  llvm::StoreInst& store_;
  llvm::Instruction& end_;
  const exact_place place_;
  llvm::AAResults& aliases_;
  update_candidate found_;
  llvm::DenseSet<const llvm::Value*> unrelated_;
  int steps_left_ = 256;
};

/// The branch that only decides whether the store happens, if there is one.
llvm::BranchInst* guard_of(llvm::StoreInst& store) {
  llvm::BasicBlock* block = store.getParent();
  llvm::BasicBlock* before = block->getSinglePredecessor();
  llvm::BasicBlock* after = block->getSingleSuccessor();
  if (before == nullptr || after == nullptr || !llvm::is_contained(llvm::successors(before), after)) return nullptr;
  const auto tells_the_way = [&](const llvm::PHINode& phi) {
    return phi.getIncomingValueForBlock(block) != phi.getIncomingValueForBlock(before);
  };
  const auto has_effect = [&](const llvm::Instruction& at) {
    return &at != &store && !at.isTerminator() && !llvm::isa<llvm::DbgInfoIntrinsic>(at) &&
           !llvm::isSafeToSpeculativelyExecute(&at);
  };
  if (llvm::any_of(after->phis(), tells_the_way) || llvm::any_of(*block, has_effect)) return nullptr;
  return llvm::dyn_cast<llvm::BranchInst>(before->getTerminator());
}

}  // namespace

exact_place exact_place_of(const llvm::Instruction& access) {
  std::int64_t offset = 0;
  const llvm::Value* base =
      llvm::GetPointerBaseWithConstantOffset(llvm::getLoadStorePointerOperand(&access), offset, access.getDataLayout());
  return {base, offset};
}

std::optional<update_candidate> match_update(llvm::StoreInst& store, llvm::AAResults& aliases) {
  if (llvm::BranchInst* guard = guard_of(store)) {
    const bool if_true = guard->getSuccessor(0) == store.getParent();
    if (auto found = update_matcher(store, store, aliases).match_guard({guard, if_true})) return found;
  }
  auto found = update_matcher(store, store, aliases).match_value(store.getValueOperand());
  return found && found->kind != update_kind::none ? found : std::nullopt;
}

update_kind match_extreme(llvm::StoreInst& store, store_guard guard, llvm::AAResults& aliases) {
  const auto found = update_matcher(store, store, aliases).match_guard(guard);
  return found && found->kind != update_kind::other ? found->kind : update_kind::none;
}

std::optional<update_candidate> match_update_at(llvm::Instruction& end, llvm::Value* value, llvm::StoreInst& store,
                                                llvm::AAResults& aliases) {
  return update_matcher(store, end, aliases).match_value(value);
}

}  // namespace ferry::compiler
