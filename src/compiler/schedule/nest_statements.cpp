#include "compiler/schedule/nest_statements.hpp"

#include <fmt/format.h>
#include <llvm/Analysis/LoopInfo.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/PatternMatch.h>

#include "compiler/analysis/buffers.hpp"
#include "compiler/analysis/inner_loops.hpp"
#include "compiler/emit/operations.hpp"
#include "compiler/ir/failures.hpp"
#include "compiler/ir/markers.hpp"
#include "compiler/ir/updates.hpp"

namespace ferry::compiler {
namespace {

using llvm::Instruction;
using module::statement_kind;
using module::update_kind;

/// The kind of fold that the instruction may be a step of, and the operands that can hold the total.
std::pair<update_kind, unsigned> fold_of(const Instruction& at) {
  constexpr unsigned first = 0b1;
  constexpr unsigned either = 0b11;
  constexpr unsigned addend = 0b100;
  // A narrower total would need a mask when the parts are put together.
  const bool regroups = llvm::isa<llvm::FPMathOperator>(at) ? at.hasAllowReassoc() : bits_of(&at) % 32 == 0;
  const auto regrouping = [&](update_kind kind) { return regroups ? kind : update_kind::none; };
  if (const auto* call = llvm::dyn_cast<llvm::IntrinsicInst>(&at)) {
    switch (call->getIntrinsicID()) {
      case llvm::Intrinsic::fma:
      case llvm::Intrinsic::fmuladd: return {regrouping(update_kind::add), addend};
      case llvm::Intrinsic::smin:
      case llvm::Intrinsic::umin:
      case llvm::Intrinsic::minnum: return {update_kind::minimum, either};
      case llvm::Intrinsic::smax:
      case llvm::Intrinsic::umax:
      case llvm::Intrinsic::maxnum: return {update_kind::maximum, either};
      default: return {};
    }
  }
  switch (at.getOpcode()) {
    case Instruction::Add:
    case Instruction::FAdd: return {regrouping(update_kind::add), either};
    case Instruction::Sub:
    case Instruction::FSub: return {regrouping(update_kind::add), first};
    case Instruction::Mul:
    case Instruction::FMul: return {regrouping(update_kind::multiply), either};
    case Instruction::And: return {update_kind::bit_and, either};
    case Instruction::Or: return {update_kind::bit_or, either};
    case Instruction::Xor: return {update_kind::bit_xor, either};
    default: return {};
  }
}

module::ordering ordering_of(const Instruction& at) {
  const auto* compare = llvm::dyn_cast<llvm::CmpInst>(&at);
  if (compare == nullptr) return module::ordering::none;
  const llvm::CmpInst::Predicate relation = compare->getPredicate();
  if (!llvm::CmpInst::isStrictPredicate(relation) && !llvm::CmpInst::isNonStrictPredicate(relation))
    return module::ordering::none;
  if (compare->isIntPredicate() || compare->hasNoNaNs()) return module::ordering::total;
  return llvm::CmpInst::isOrdered(relation) ? module::ordering::false_for_nan : module::ordering::true_for_nan;
}

update_kind kind_of_atomic(const Instruction& at) {
  const auto* update = llvm::dyn_cast<llvm::AtomicRMWInst>(&at);
  if (update == nullptr || !update->use_empty()) return update_kind::none;
  switch (update->getOperation()) {
    case llvm::AtomicRMWInst::Add:
    case llvm::AtomicRMWInst::FAdd: return update_kind::add;
    case llvm::AtomicRMWInst::And: return update_kind::bit_and;
    case llvm::AtomicRMWInst::Or: return update_kind::bit_or;
    case llvm::AtomicRMWInst::Xor: return update_kind::bit_xor;
    default: return update_kind::none;
  }
}

/// The statement for `a && b`, `a || b` or `!a`, however LLVM spells it.
std::optional<module::statement> as_logic(Instruction& at, const statement_maker::operand_finder& find) {
  namespace pattern = llvm::PatternMatch;
  llvm::Value* a = nullptr;
  llvm::Value* b = nullptr;
  if (!at.getType()->isIntegerTy(1)) return std::nullopt;
  if (pattern::match(&at, pattern::m_Not(pattern::m_Value(a)))) return module::negation_of(find(*a));
  const bool is_and = pattern::match(&at, pattern::m_LogicalAnd(pattern::m_Value(a), pattern::m_Value(b)));
  if (!is_and && !pattern::match(&at, pattern::m_LogicalOr(pattern::m_Value(a), pattern::m_Value(b))))
    return std::nullopt;
  const int left = find(*a);
  return is_and ? module::both_of(left, find(*b)) : module::either_of(left, find(*b));
}

}  // namespace

module::register_kind register_kind_of(const llvm::Type* type) {
  if (type->isVoidTy()) return module::register_kind::none;
  if (type->isStructTy()) return register_kind_of(type->getStructElementType(0));  // a compare-and-swap's old value
  if (type->isFloatTy()) return module::register_kind::f32;
  if (type->isDoubleTy()) return module::register_kind::f64;
  if (!type->isIntegerTy() || type->getIntegerBitWidth() > 64) throw unschedulable("it computes in a wide type");
  return type->getIntegerBitWidth() <= 32 ? module::register_kind::u32 : module::register_kind::u64;
}

statement_maker::statement_maker(loop_code& loop, llvm::Function& function, module::nest& made)
    : loop_(loop),
      nest_(made),
      analysis_(function, [&loop](const llvm::Value& value) { return leaf_of(loop, value); }),
      memory_(loop) {
  const auto loops = analysis_.loops().getLoopsInPreorder();
  if (loops.size() > module::nest::most_loops)
    throw unschedulable(fmt::format("it has over {} inner loops", module::nest::most_loops));
  for (const llvm::Loop* inner : loops) {
    const int number = static_cast<int>(loop_numbers_.size());
    homes_[analysis_.number_of(inner)] = loop_numbers_[inner] = number;
  }
  for (const Instruction& at : llvm::instructions(function))
    homes_[analysis_.number_of(&at)] = number_of(analysis_.loops().getLoopFor(at.getParent()));
  for (const llvm::Loop* inner : loops) {
    module::access trips;
    analysis_.describe_trips(*inner->getHeader(), trips);
    const auto [counter, condition] = share(trips);
    nest_.loops.push_back({.parent = number_of(inner->getParentLoop()),
                           .site = loop.publish_site(*inner->getLoopLatch()->getTerminator()),
                           .counter = counter,
                           .condition = condition});
  }
}

std::pair<int, int> statement_maker::share(const module::access& described) {
  std::vector<int> places;
  for (module::node at : described.nodes) {
    for (int& operand : at.operands) operand = operand != none ? places[operand] : none;
    int home = none;
    if (at.op == module::operation::counter || at.op == module::operation::unknown) {
      const auto known = homes_.find(at.value);
      home = known != homes_.end() ? known->second : module::nest::anywhere;
      if (at.op == module::operation::counter) at.value = home;
    }
    const auto [known, is_new] = shared_nodes_.emplace(at, nest_.nodes.size());
    if (is_new) {
      nest_.nodes.push_back(at);
      nest_.homes.push_back(home);
    }
    places.push_back(known->second);
  }
  return {places[described.offset], described.condition != none ? places[described.condition] : none};
}

int statement_maker::list_access(const memory_access& access) {
  if (llvm::isa<llvm::AllocaInst>(access.origin())) throw unschedulable("it indexes a local array at run time");
  if (access.at->isVolatile()) throw unschedulable("it has a volatile access");
  if (llvm::isa<llvm::GEPOperator>(access.origin()) || bits_of(access.offset()) != 64 ||
      llvm::isa<llvm::PHINode, llvm::SelectInst>(access.origin()))
    throw unschedulable("it chooses among local arrays");
  // A lock or a flag orders accesses that no dependence ties to it, and an item's copies could wait for each other.
  const bool may_wait = access.at->isAtomic() && !is_relaxed(*access.at) && !access.at->use_empty() &&
                        analysis_.loops().getLoopFor(access.at->getParent()) != nullptr;
  if (may_wait || memory_.is_fenced(access)) throw unschedulable("an atomic operation orders its other accesses");
  module::access described;
  analysis_.describe(access, described);
  const auto [offset, condition] = share(described);
  const auto source = source_number(*access.origin());
  const bool is_step_of_sum = access.at->isAtomic() && described.part_of.kind == update_kind::add;
  const update_kind kind = kind_of_atomic(*access.at);
  nest_.accesses.push_back({.buffer = source ? loop_.publish_buffer(*source) : none,
                            .site = loop_.publish_site(*access.at),
                            .size = access.size(),
                            .reads = access.reads(),
                            .writes = access.writes() && source,
                            .is_atomic = access.at->isAtomic(),
                            .updates_as = kind == update_kind::none && is_step_of_sum ? update_kind::other : kind,
                            .may_reorder = kind != update_kind::none && access.type->isIntegerTy(),
                            .offset = offset,
                            .condition = condition});
  return static_cast<int>(nest_.accesses.size()) - 1;
}

module::statement statement_maker::leaf(const llvm::Value& value) {
  module::statement made{.kind = statement_kind::constant, .type = register_kind_of(value.getType()), .steps = 0};
  if (const auto* index = llvm::dyn_cast<llvm::Argument>(&value)) {
    made.kind = statement_kind::index;
    made.number = static_cast<int>(index->getArgNo()) - 1;
    return made;
  }
  made.text = value_names(loop_)(&value);
  if (const auto scalar = scalar_number(value)) {
    made.kind = statement_kind::scalar;
    made.number = loop_.publish_scalar(*scalar);
  } else if (value.getType()->isIntegerTy(1)) {
    const auto* truth = llvm::dyn_cast<llvm::ConstantInt>(&value);
    made.number = truth != nullptr && truth->isOne() ? 1 : 0;
  }
  return made;
}

module::statement statement_maker::statement_for(Instruction& at, const operand_finder& find) {
  if (auto logic = as_logic(at, find)) return *logic;
  module::statement made{.type = register_kind_of(at.getType()), .steps = static_cast<int>(steps_of(at))};
  const auto* call = llvm::dyn_cast<llvm::CallInst>(&at);
  if (const auto reason = call != nullptr ? failure_reason(*call) : std::nullopt) {
    const auto* status = llvm::dyn_cast_or_null<llvm::ConstantInt>(reason->status);
    if (status != reason->status) throw unschedulable("it exits with a computed status");
    return {statement_kind::failure,
            {},
            failure_statement(loop_, at, *reason, status != nullptr ? literal(status->getValue()) : "")};
  }
  if (const auto update = update_asked_by(at))
    return {.kind = statement_kind::is_shared, .type = made.type, .number = update->number};

  std::vector<const llvm::Value*> operands;
  value_names name(loop_, [&](const llvm::Value* value) {
    if (value == &at) return std::string("$r");
    if (!llvm::is_contained(operands, value)) operands.push_back(value);
    return fmt::format("${}", llvm::find(operands, value) - operands.begin());
  });
  if (const auto access = as_access(at)) {
    made.kind = statement_kind::access;
    made.number = list_access(*access);
    operands = {access->offset()};
    if (access->writes()) operands.push_back(access->stored);
    made.text = memory_.statement(*access, name);
  } else if (made.type == module::register_kind::none) {
    if (macro_for(at) != nullptr) throw unschedulable("it recurses");
    throw unschedulable(call != nullptr ? "it prints" : "it has a fence");
  } else {
    const auto inputs = call != nullptr ? llvm::iterator_range<const llvm::Use*>(call->args()) : at.operands();
    for (const llvm::Use& each : inputs) operands.push_back(each.get());
    made.text = fmt::format("$r = {};", expression_for(at, name));
    if (llvm::isa<llvm::SelectInst>(at)) made.kind = statement_kind::select;
    if (at.isIntDivRem() && !llvm::isSafeToSpeculativelyExecute(&at)) made.kind = statement_kind::division;
    if (at.isIntDivRem() && made.kind != statement_kind::division) made.steps = 4;
    std::tie(made.folds_as, made.total_operands) = fold_of(at);
    // Each call that can be a step of a fold is one instruction, as a sum is.
    if (made.total_operands != 0) made.steps = at.getType()->isDoubleTy() ? 2 : 1;
    made.orders = ordering_of(at);
  }
  for (const llvm::Value* each : operands) made.operands.push_back(find(*each));
  return made;
}

int statement_maker::index_part(Instruction& at) {
  const bool may_be_part = at.isIntDivRem() || at.getOpcode() == Instruction::LShr ||
                           at.getOpcode() == Instruction::AShr || at.getOpcode() == Instruction::And;
  if (!may_be_part || at.getFunction()->arg_size() != 2 || bits_of(&at) < 32) return none;
  module::access described;
  analysis_.describe_value(at, described);
  const auto has = [&](module::operation op) { return module::contains(described.nodes, described.offset, op); };
  const bool is_part =
      has(module::operation::index) && !has(module::operation::unknown) && !has(module::operation::counter);
  return is_part ? share(described).first : none;
}

}  // namespace ferry::compiler
