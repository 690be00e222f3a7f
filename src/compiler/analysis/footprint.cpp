#include "compiler/analysis/footprint.hpp"

#include <llvm/ADT/DepthFirstIterator.h>
#include <llvm/Analysis/AssumptionCache.h>
#include <llvm/Analysis/LoopInfo.h>
#include <llvm/Analysis/PostDominators.h>
#include <llvm/Analysis/ScalarEvolutionExpressions.h>
#include <llvm/Analysis/TargetLibraryInfo.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/Module.h>
#include <llvm/TargetParser/Triple.h>

#include <map>

#include "compiler/ir/updates.hpp"

namespace ferry::compiler {

using module::none;
using module::operation;

struct footprint_analysis::analyses {
  explicit analyses(llvm::Function& function)
      : library_info(llvm::Triple(function.getParent()->getTargetTriple())),
        library(library_info),
        assumptions(function),
        dominators(function),
        post_dominators(function),
        loops(dominators),
        evolution(function, library, assumptions, dominators, loops),
        may_fail(!all_of_kind<llvm::UnreachableInst>(function).empty()) {}

  /// Equal for one value or loop in all the expressions of a hook, so that expressions can be compared.
  std::int64_t number_of(const void* thing) { return numbers.try_emplace(thing, numbers.size()).first->second; }

  /// Whether each way from its immediate dominator that does not fail passes through the block.
  bool is_reached_unless_it_fails(const llvm::BasicBlock* block) {
    const auto [known, is_new] = reached.try_emplace(block, false);
    if (!is_new || !may_fail) return known->second;
    llvm::df_iterator_default_set<const llvm::BasicBlock*> visited;
    visited.insert(block);
    const llvm::BasicBlock* above = dominators.getNode(block)->getIDom()->getBlock();
    return known->second = llvm::none_of(llvm::depth_first_ext(above, visited), [](const llvm::BasicBlock* each) {
             return llvm::isa<llvm::ReturnInst>(each->getTerminator());
           });
  }

  llvm::TargetLibraryInfoImpl library_info;
  llvm::TargetLibraryInfo library;
  llvm::AssumptionCache assumptions;
  llvm::DominatorTree dominators;
  llvm::PostDominatorTree post_dominators;
  llvm::LoopInfo loops;
  llvm::ScalarEvolution evolution;
  llvm::DenseMap<const void*, std::int64_t> numbers;
  const bool may_fail;
  llvm::DenseMap<const llvm::BasicBlock*, bool> reached;
};

class footprint_analysis::translation {
 public:
  translation(const leaf_finder& find_leaf, analyses& known, const llvm::Instruction& at, module::access& described)
      : find_leaf_(find_leaf), known_(known), at_(at), described_(described), nodes_(described.nodes) {
    described.trips_are_exact = true;
  }

  int value(llvm::Value* integer) { return evolution(known_.evolution.getSCEV(integer)); }

  int distance(llvm::Value& origin, llvm::Value& pointer) {
    const llvm::SCEV* at = known_.evolution.getSCEV(&pointer);
    if (known_.evolution.getPointerBase(at) != known_.evolution.getSCEV(&origin)) return unknown(64, &pointer);
    return evolution(known_.evolution.removePointerBase(at));
  }

  int trip_of(const llvm::Loop& loop) {
    const int counter = counter_of(loop, 64);
    return counter != none ? counter : unknown(64, &loop);
  }

  /// The conditions of the branches that must be taken to reach the access.
  void find_condition() {
    const llvm::BasicBlock* block = at_.getParent();
    described_.condition_is_complete = described_.is_decisive = true;
    while (const llvm::DomTreeNode* above = known_.dominators.getNode(block)->getIDom()) {
      const llvm::Instruction& fork = *above->getBlock()->getTerminator();
      const auto update = fork.getNumSuccessors() == 2 ? update_asked_by(*fork.getOperand(0)) : std::nullopt;
      const bool is_on_one_way = !known_.post_dominators.dominates(block, above->getBlock());
      if (is_on_one_way && update) {
        described_.part_of = *update;  // the other way does the same
      } else if (is_on_one_way) {
        // A loop's header has other predecessors, but is first entered by this edge.
        const bool is_only_way = llvm::is_contained(llvm::predecessors(block), above->getBlock()) &&
                                 known_.dominators.dominates(llvm::BasicBlockEdge(above->getBlock(), block), block);
        const int taken = is_only_way ? edge(*above->getBlock(), *block) : none;
        require(taken, described_.condition, described_.condition_is_complete);
        if (!known_.is_reached_unless_it_fails(block)) require(taken, described_.decisive_if, described_.is_decisive);
      }
      block = above->getBlock();
    }
  }

  void add_deciding_choice(deciding_choice choice) {
    const unsigned arm = choice.arm->getOperandNo();
    int taken = none;
    if (auto* phi = llvm::dyn_cast<llvm::PHINode>(choice.arm->getUser())) {
      if (phi->getNumIncomingValues() == 2 && !known_.loops.isLoopHeader(phi->getParent()))
        taken = arrives_by(*phi, arm);
    } else {
      taken = value(choice.arm->getUser()->getOperand(0));
      if (arm == 2) taken = negate(taken);
    }
    require(taken == none || choice.if_taken ? taken : negate(taken), described_.decisive_if, described_.is_decisive);
  }

 private:
  static constexpr std::size_t most_nodes = 256;
  static constexpr int deepest = 48;

  int intern(const module::node& wanted) {
    const auto [known, is_new] = numbers_.emplace(wanted, nodes_.size());
    if (is_new) nodes_.push_back(wanted);
    return known->second;
  }
  int add(operation op, int width, int a, int b = none, int c = none) { return intern({op, width, 0, {a, b, c}}); }
  int constant(int width, std::int64_t number) { return intern({operation::constant, width, number}); }
  int unknown(int width, const void* thing) { return intern({operation::unknown, width, known_.number_of(thing)}); }
  int negate(int condition) { return add(operation::bit_xor, 1, condition, constant(1, -1)); }

  /// Adds a term to a condition. One that is not known leaves the condition incomplete.
  void require(int term, int& condition, bool& is_complete) {
    is_complete &= term != none;
    if (term != none) condition = condition == none ? term : add(operation::bit_and, 1, term, condition);
  }

  int edge(llvm::BasicBlock& from, const llvm::BasicBlock& to) {
    if (auto* branch = llvm::dyn_cast<llvm::BranchInst>(from.getTerminator())) {
      if (branch->isUnconditional() || branch->getSuccessor(0) == branch->getSuccessor(1)) return none;
      const int condition = value(branch->getCondition());
      return branch->getSuccessor(0) == &to ? condition : negate(condition);
    }
    if (!llvm::isa<llvm::SwitchInst>(from.getTerminator())) return none;
    auto& choice = llvm::cast<llvm::SwitchInst>(*from.getTerminator());
    llvm::ConstantInt* label = choice.findCaseDest(const_cast<llvm::BasicBlock*>(&to));
    if (label == nullptr) return none;
    const int chosen = value(choice.getCondition());
    return add(operation::equal, 1, chosen, value(label));
  }

  int evolution(const llvm::SCEV* at) {
    if (const auto known = translated_.find(at); known != translated_.end()) return known->second;
    if (!at->getType()->isIntegerTy()) return unknown(64, at);
    const int width = static_cast<int>(at->getType()->getIntegerBitWidth());
    if (width > 64) return unknown(64, at);
    if (nodes_.size() > most_nodes || depth_ > deepest || !open_.insert(at).second) return unknown(width, at);
    ++depth_;
    const int node = translate(at, width);
    --depth_;
    open_.erase(at);
    return translated_[at] = node;
  }

  int fold(operation op, int width, llvm::ArrayRef<const llvm::SCEV*> operands) {
    int result = evolution(operands.front());
    for (const llvm::SCEV* next : operands.drop_front()) result = add(op, width, result, evolution(next));
    return result;
  }

  int translate(const llvm::SCEV* at, int width) {
    switch (at->getSCEVType()) {
      case llvm::scConstant: return constant(width, llvm::cast<llvm::SCEVConstant>(at)->getAPInt().getSExtValue());
      case llvm::scTruncate:
      case llvm::scSignExtend: return add(operation::resize, width, evolution(at->operands().front()));
      case llvm::scZeroExtend: return add(operation::zero_extend, width, evolution(at->operands().front()));
      case llvm::scAddExpr: return fold(operation::add, width, at->operands());
      case llvm::scMulExpr: return fold(operation::multiply, width, at->operands());
      case llvm::scUDivExpr: return fold(operation::unsigned_divide, width, at->operands());
      case llvm::scSMinExpr: return fold(operation::signed_min, width, at->operands());
      case llvm::scSMaxExpr: return fold(operation::signed_max, width, at->operands());
      case llvm::scUMaxExpr: return fold(operation::unsigned_max, width, at->operands());
      case llvm::scUMinExpr:
      case llvm::scSequentialUMinExpr:
        return fold(width == 1 ? operation::bit_and : operation::unsigned_min, width, at->operands());
      case llvm::scAddRecExpr: return recurrence(*llvm::cast<llvm::SCEVAddRecExpr>(at), width);
      case llvm::scUnknown: return instruction(*llvm::cast<llvm::SCEVUnknown>(at)->getValue(), width);
      default: return unknown(width, at);
    }
  }

  /// The last trip of a loop that steps up to a limit. Scalar evolution declines those that might step over the largest
  /// value, as `j <= n` and `j += 8` do when j is unsigned. This leaves that question to the call.
  int last_trip_unless_it_wraps(const llvm::Loop& loop) {
    llvm::BasicBlock* latch = loop.getLoopLatch();
    const auto* branch = latch != nullptr ? llvm::dyn_cast<llvm::BranchInst>(latch->getTerminator()) : nullptr;
    if (branch == nullptr || branch->isUnconditional() || !loop.isLoopExiting(latch)) return none;
    const auto* test = llvm::dyn_cast<llvm::ICmpInst>(branch->getCondition());
    if (test == nullptr || !test->getOperand(0)->getType()->isIntegerTy()) return none;
    auto goes_on = loop.contains(branch->getSuccessor(0)) ? test->getPredicate() : test->getInversePredicate();
    const llvm::SCEV* moving = known_.evolution.getSCEV(test->getOperand(0));
    const llvm::SCEV* limit = known_.evolution.getSCEV(test->getOperand(1));
    if (llvm::ICmpInst::isGT(goes_on) || llvm::ICmpInst::isGE(goes_on)) {
      std::swap(moving, limit);
      goes_on = llvm::CmpInst::getSwappedPredicate(goes_on);
    }
    const auto* steps = llvm::dyn_cast<llvm::SCEVAddRecExpr>(moving);
    const int width = static_cast<int>(bits_of(test->getOperand(0)));
    if (test->isEquality() || steps == nullptr || steps->getLoop() != &loop || !steps->isAffine() || width > 64 ||
        !known_.evolution.isLoopInvariant(limit, &loop)) {
      return none;
    }
    const bool is_signed = test->isSigned();
    const operation less = is_signed ? operation::signed_less : operation::unsigned_less;
    const auto plus = [&](int a, int b) { return add(operation::add, width, a, b); };
    const auto minus = [&](int a, int b) { return plus(a, add(operation::multiply, width, constant(width, -1), b)); };
    const int start = evolution(steps->getStart());
    const int step = evolution(steps->getOperand(1));
    const int bound = evolution(limit);
    const int largest = constant(width, is_signed ? llvm::maxIntN(width) : -1);
    const int is_safe =
        add(operation::bit_and, 1, add(less, 1, constant(width, 0), step), add(less, 1, bound, minus(largest, step)));

    const int end = llvm::ICmpInst::isLE(goes_on) ? plus(bound, constant(width, 1)) : bound;
    const int distance =
        minus(add(is_signed ? operation::signed_max : operation::unsigned_max, width, end, start), start);
    const int trips = add(operation::unsigned_divide, width, plus(distance, plus(step, constant(width, -1))), step);
    return add(operation::select, 64, is_safe, add(operation::zero_extend, 64, trips), unknown(64, latch));
  }

  int counter_of(const llvm::Loop& loop, int width) {
    const llvm::SCEV* most = known_.evolution.getSymbolicMaxBackedgeTakenCount(&loop);
    const bool is_counted = !llvm::isa<llvm::SCEVCouldNotCompute>(most);
    const int last_trip = is_counted ? evolution(most) : last_trip_unless_it_wraps(loop);
    if (last_trip == none) return none;
    const bool is_exact =
        is_counted ? known_.evolution.getBackedgeTakenCount(&loop) == most : loop.getExitingBlock() != nullptr;
    described_.trips_are_exact &= loop.contains(&at_) && is_exact;
    return intern({operation::counter, width, known_.number_of(&loop), {last_trip, none, none}});
  }

  int recurrence(const llvm::SCEVAddRecExpr& at, int width) {
    const auto* bend = at.isQuadratic() ? llvm::dyn_cast<llvm::SCEVConstant>(at.getOperand(2)) : nullptr;
    const bool is_polynomial = at.isAffine() || (bend != nullptr && !bend->getAPInt()[0]);
    const int counter = is_polynomial ? counter_of(*at.getLoop(), width) : none;
    if (counter == none) return unknown(width, &at);
    int step = evolution(at.getOperand(1));
    if (bend != nullptr) {
      // A step that grows by 2b on each trip, as that of `i * (i + 1)` does, is b(c - 1) more on average.
      const int earlier = add(operation::add, width, constant(width, -1), counter);
      const int half = constant(width, bend->getAPInt().getSExtValue() / 2);
      step = add(operation::add, width, step, add(operation::multiply, width, half, earlier));
    }
    const int steps = add(operation::multiply, width, step, counter);
    return add(operation::add, width, evolution(at.getStart()), steps);
  }

  /// What scalar evolution does not look into.
  int instruction(llvm::Value& at, int width) {
    if (const auto leaf = find_leaf_(at)) {
      if (leaf->op != operation::unknown) return intern({leaf->op, width, leaf->value});
      const int slot = value(memory_access{llvm::cast<llvm::Instruction>(&at), 0, at.getType(), nullptr}.offset());
      return intern({leaf->op, width, known_.number_of(&at), {slot, constant(32, leaf->value), none}});
    }
    if (auto* compare = llvm::dyn_cast<llvm::ICmpInst>(&at)) return comparison(*compare);
    if (auto* phi = llvm::dyn_cast<llvm::PHINode>(&at)) return merge(*phi, width);
    auto* made = llvm::dyn_cast<llvm::Instruction>(&at);
    if (made == nullptr) return unknown(width, &at);
    const auto binary = [&](operation op) {
      const int a = value(made->getOperand(0));
      return add(op, width, a, value(made->getOperand(1)));
    };
    const auto scaled = [&](operation op) {
      const int power = add(operation::power_of_two, width, value(made->getOperand(1)));
      return add(op, width, value(made->getOperand(0)), power);
    };
    switch (made->getOpcode()) {
      case llvm::Instruction::Freeze: return value(made->getOperand(0));
      case llvm::Instruction::SDiv: return binary(operation::signed_divide);
      case llvm::Instruction::SRem: return binary(operation::signed_remainder);
      case llvm::Instruction::AShr: return binary(operation::signed_shift_right);
      case llvm::Instruction::And: return binary(operation::bit_and);
      case llvm::Instruction::Or: return binary(operation::bit_or);
      case llvm::Instruction::Xor: return binary(operation::bit_xor);
      case llvm::Instruction::Shl: return scaled(operation::multiply);
      case llvm::Instruction::LShr: return scaled(operation::unsigned_divide);
      case llvm::Instruction::Select: {
        const int condition = value(made->getOperand(0));
        const int if_true = value(made->getOperand(1));
        return add(operation::select, width, condition, if_true, value(made->getOperand(2)));
      }
      default: return unknown(width, &at);
    }
  }

  int comparison(llvm::ICmpInst& compare) {
    int a = value(compare.getOperand(0));
    int b = value(compare.getOperand(1));
    const llvm::CmpInst::Predicate relation = compare.getPredicate();
    if (compare.isEquality()) {
      const int same = add(operation::equal, 1, a, b);
      return relation == llvm::CmpInst::ICMP_EQ ? same : negate(same);
    }
    if (llvm::ICmpInst::isGT(relation) || llvm::ICmpInst::isLE(relation)) std::swap(a, b);
    const int less = add(compare.isSigned() ? operation::signed_less : operation::unsigned_less, 1, a, b);
    return compare.isStrictPredicate() ? less : negate(less);
  }

  /// Any one of the inputs. Where they differ only in a branch, its condition tells which.
  int merge(llvm::PHINode& phi, int width) {
    if (known_.loops.isLoopHeader(phi.getParent())) return unknown(width, &phi);
    int result = value(phi.getIncomingValue(0));
    for (unsigned k = 1; k < phi.getNumIncomingValues(); ++k) {
      const int condition = phi.getNumIncomingValues() == 2 ? arrives_by(phi, k) : none;
      const int chosen = condition != none ? condition : unknown(1, &phi.getOperandUse(k));
      result = add(operation::select, width, chosen, value(phi.getIncomingValue(k)), result);
    }
    return result;
  }

  int arrives_by(llvm::PHINode& phi, unsigned input) {
    llvm::BasicBlock* fork = known_.dominators.getNode(phi.getParent())->getIDom()->getBlock();
    const auto* branch = llvm::dyn_cast<llvm::BranchInst>(fork->getTerminator());
    if (branch == nullptr || branch->isUnconditional()) return none;
    const auto leads = [&](unsigned way, unsigned to) {
      return known_.dominators.dominates(llvm::BasicBlockEdge(fork, branch->getSuccessor(way)), phi.getOperandUse(to));
    };
    for (const unsigned way : {0U, 1U}) {
      if (leads(way, input) && leads(1 - way, 1 - input)) return edge(*fork, *branch->getSuccessor(way));
    }
    return none;
  }

  const leaf_finder& find_leaf_;
  analyses& known_;
  const llvm::Instruction& at_;
  module::access& described_;
  module::expression& nodes_;
  std::map<module::node, int> numbers_;
  llvm::DenseMap<const llvm::SCEV*, int> translated_;
  llvm::DenseSet<const llvm::SCEV*> open_;
  int depth_ = 0;
};

footprint_analysis::footprint_analysis(llvm::Function& function, leaf_finder find_leaf)
    : find_leaf_(std::move(find_leaf)), analyses_(std::make_unique<analyses>(function)) {}

footprint_analysis::~footprint_analysis() = default;

void footprint_analysis::describe(const memory_access& access, module::access& described,
                                  std::optional<deciding_choice> choice) {
  translation into(find_leaf_, *analyses_, *access.at, described);
  described.offset = into.value(access.offset());
  into.find_condition();
  if (choice) into.add_deciding_choice(*choice);
}

void footprint_analysis::describe_from(llvm::Value& origin, llvm::Value& pointer, const llvm::Instruction& at,
                                       module::access& described) {
  translation into(find_leaf_, *analyses_, at, described);
  described.offset = into.distance(origin, pointer);
  into.find_condition();
}

void footprint_analysis::describe_trips(const llvm::BasicBlock& header, module::access& described) {
  translation into(find_leaf_, *analyses_, *header.getTerminator(), described);
  described.offset = into.trip_of(*analyses_->loops.getLoopFor(&header));
  into.find_condition();
}

void footprint_analysis::describe_value(llvm::Instruction& integer, module::access& described) {
  described.offset = translation(find_leaf_, *analyses_, integer, described).value(&integer);
}

std::int64_t footprint_analysis::number_of(const void* thing) { return analyses_->number_of(thing); }
llvm::LoopInfo& footprint_analysis::loops() { return analyses_->loops; }
llvm::ScalarEvolution& footprint_analysis::evolution() { return analyses_->evolution; }

bool footprint_analysis::is_decided(llvm::Value& integer, const llvm::Instruction& at) {
  module::access scratch;
  const int root = translation(find_leaf_, *analyses_, at, scratch).value(&integer);
  return !module::contains(scratch.nodes, root, operation::unknown);
}

void footprint_analysis::describe_inputs(llvm::ArrayRef<llvm::Value*> integers, const llvm::Instruction& at,
                                         module::stored_value& value) {
  module::access scratch;
  translation into(find_leaf_, *analyses_, at, scratch);
  for (llvm::Value* integer : integers) {
    const int root = into.value(integer);
    if (module::contains(scratch.nodes, root, operation::index) ||
        module::contains(scratch.nodes, root, operation::counter))
      value.inputs.push_back(root);
  }
  if (!value.inputs.empty()) value.nodes = std::move(scratch.nodes);
}

void footprint_analysis::describe_exactly(llvm::Value& integer, const llvm::Instruction& at,
                                          module::stored_value& value) {
  module::access scratch;
  const int root = translation(find_leaf_, *analyses_, at, scratch).value(&integer);
  if (scratch.trips_are_exact) value = {module::stored_value::kind::exact, false, std::move(scratch.nodes), {root}};
}

bool footprint_analysis::are_equal(llvm::Value& a, llvm::Value& b) {
  return analyses_->evolution.getSCEV(&a) == analyses_->evolution.getSCEV(&b);
}

bool is_bounded(const module::access& access) {
  std::vector<bool> bounded(access.offset + 1);
  for (int k = 0; k <= access.offset; ++k) {
    const module::node& at = access.nodes[k];
    const auto decisive = llvm::ArrayRef(at.operands).drop_front(at.op == operation::select ? 1 : 0);
    bounded[k] = at.op != operation::unknown &&
                 llvm::all_of(decisive, [&](int operand) { return operand == none || bounded[operand]; });
  }
  return bounded[access.offset];
}

}  // namespace ferry::compiler
