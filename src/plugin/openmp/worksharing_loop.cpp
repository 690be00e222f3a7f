#include "plugin/openmp/worksharing_loop.hpp"

#include <llvm/ADT/BreadthFirstIterator.h>
#include <llvm/Analysis/LoopInfo.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/Module.h>
#include <llvm/Transforms/Utils/PromoteMemToReg.h>

#include "compiler/ir/instructions.hpp"

namespace ferry::compiler {
namespace {

std::vector<llvm::CallInst*> loop_markers_in(llvm::Function& function) {
  std::vector<llvm::CallInst*> markers;
  for (llvm::CallInst* call : all_of_kind<llvm::CallInst>(function)) {
    if (calls_libomp(*call, loop_marker)) markers.push_back(call);
  }
  return markers;
}

llvm::CallInst* call_above(llvm::BasicBlock* block, const llvm::DominatorTree& dominators,
                           std::initializer_list<llvm::StringRef> names) {
  for (const llvm::DomTreeNode* at = dominators.getNode(block); at != nullptr; at = at->getIDom()) {
    for (llvm::Instruction& each : llvm::reverse(*at->getBlock())) {
      if (llvm::any_of(names, [&](llvm::StringRef name) { return calls_libomp(each, name); }))
        return llvm::cast<llvm::CallInst>(&each);
    }
  }
  return nullptr;
}

openmp::shares division_of(const llvm::CallInst& start) {
  // The names and numbers are those of `sched_type` in libomp's kmp.h.
  enum : std::uint8_t {
    sch_static_chunked = 33,
    sch_static = 34,
    sch_runtime = 37,
    sch_static_balanced_chunked = 45,
    distribute_static_chunked = 91,
    distribute_static = 92,
  };
  constexpr std::uint64_t modifiers = 3U << 29U;  // monotonic and nonmonotonic
  switch (llvm::cast<llvm::ConstantInt>(start.getArgOperand(2))->getZExtValue() & ~modifiers) {
    case sch_static:
    case distribute_static: return openmp::shares::blocks;
    case sch_static_chunked:
    case sch_runtime:  // which may be static
    case sch_static_balanced_chunked:
    case distribute_static_chunked: return openmp::shares::chunks;
    default: return openmp::shares::any;
  }
}

/// Finds libomp's calls and the body. Returns the counter's variable, or null if the loop has another shape.
llvm::AllocaInst* find_frame(worksharing_loop& loop, llvm::CallInst& marker, const llvm::DominatorTree& dominators,
                             const llvm::LoopInfo& loops) {
  const llvm::Loop* round = loops.getLoopFor(marker.getParent());
  if (round == nullptr) return nullptr;
  loop.header = round->getHeader();
  llvm::CallInst* bounds = call_above(loop.header, dominators, {"__kmpc_for_static_init_", "__kmpc_dispatch_next_"});
  const auto* branch = llvm::dyn_cast<llvm::BranchInst>(loop.header->getTerminator());
  if (bounds == nullptr || branch == nullptr || !branch->isConditional()) return nullptr;
  loop.is_dispatched = calls_libomp(*bounds, "__kmpc_dispatch_");
  const unsigned first = loop.is_dispatched ? 2 : 3;
  loop.is_last = bounds->getArgOperand(first);
  loop.lower = bounds->getArgOperand(first + 1);
  loop.upper = bounds->getArgOperand(first + 2);

  const auto* test = llvm::dyn_cast<llvm::ICmpInst>(branch->getCondition());
  const auto reads_upper = [&](const llvm::Instruction& at) {
    return llvm::getLoadStorePointerOperand(&at) == loop.upper;
  };
  if (test == nullptr || !llvm::any_of(*loop.header, reads_upper)) return nullptr;
  auto* counter = llvm::dyn_cast_or_null<llvm::AllocaInst>(llvm::getLoadStorePointerOperand(test->getOperand(0)));
  if (counter == nullptr || !llvm::isAllocaPromotable(counter)) return nullptr;

  loop.body.insert(branch->getSuccessor(0));
  for (std::size_t k = 0; k < loop.body.size(); ++k) {
    for (llvm::BasicBlock* next : llvm::successors(loop.body[k])) {
      if (next != loop.header) loop.body.insert(next);
    }
  }
  loop.start = loop.is_dispatched ? call_above(loop.header, dominators, {"__kmpc_dispatch_init_"}) : bounds;
  loop.division = division_of(*loop.start);
  loop.finish = call_below(branch->getSuccessor(1)->front(),
                           loop.is_dispatched ? "__kmpc_dispatch_deinit" : "__kmpc_for_static_fini");
  return counter;
}

void find_reduction(worksharing_loop& loop) {
  llvm::CallInst* reduce = call_below(loop.header->front(), "__kmpc_reduce");
  if (reduce == nullptr) return;
  loop.combine = llvm::cast<llvm::Function>(reduce->getArgOperand(5));
  for (llvm::Instruction& at : *reduce->getParent()) {
    auto* store = llvm::dyn_cast<llvm::StoreInst>(&at);
    if (store == nullptr || llvm::getUnderlyingObject(store->getPointerOperand()) != reduce->getArgOperand(4)) continue;
    // The list also has the lengths of arrays whose sizes vary. Those leave a null.
    loop.partials.push_back(llvm::dyn_cast<llvm::AllocaInst>(store->getValueOperand()));
  }
}

/// Clang keeps its own temporaries in memory too, such as the addresses of shared variables.
void add_temporaries(const worksharing_loop& loop, const llvm::DenseSet<llvm::Value*>& named,
                     llvm::SetVector<llvm::AllocaInst*>& temporaries) {
  for (llvm::BasicBlock* block : loop.body) {
    for (llvm::Instruction& at : *block) {
      auto* variable = llvm::dyn_cast_or_null<llvm::AllocaInst>(llvm::getLoadStorePointerOperand(&at));
      if (variable == nullptr || named.contains(variable) || !llvm::isAllocaPromotable(variable)) continue;
      const auto is_set_inside = [&](const llvm::User* user) {
        return llvm::isa<llvm::StoreInst>(user) && loop.contains(*user);
      };
      if (llvm::none_of(variable->users(), is_set_inside)) temporaries.insert(variable);
    }
  }
}

bool is_fixed_in(const worksharing_loop& loop, const llvm::Value& value) {
  const auto* made = llvm::dyn_cast<llvm::Instruction>(&value);
  if (made == nullptr) return true;
  if (!loop.contains(*made)) return made->getParent() != loop.header;
  return llvm::isa<llvm::BinaryOperator, llvm::CastInst>(made) &&
         llvm::all_of(made->operands(), [&](const llvm::Value* part) { return is_fixed_in(loop, *part); });
}

/// Clang divides the counter by a period for one index, and subtracts that many periods to go on to the next.
void find_digits(worksharing_loop& loop) {
  constexpr unsigned highest_rank = 3;
  const unsigned rank = std::min(loop.pragma.collapsed, highest_rank);
  if (rank == 1) return;
  llvm::DenseMap<const llvm::Value*, unsigned> places{{loop.counter, 0}};
  std::vector<std::vector<llvm::Instruction*>> found(rank);
  for (llvm::Instruction& at : *loop.body.front()) {
    const auto known = llvm::isa<llvm::BinaryOperator>(at) ? places.find(at.getOperand(0)) : places.end();
    if (known == places.end()) continue;
    const unsigned place = known->second;
    if (at.isIntDivRem() && is_fixed_in(loop, *at.getOperand(1))) {
      found[place].push_back(&at);
    } else if (at.getOpcode() != llvm::Instruction::Sub) {
      return;
    } else if (place + 2 == rank) {
      found.back().push_back(&at);
    } else {
      places[&at] = place + 1;
    }
  }
  if (llvm::any_of(found, [](const auto& same) { return same.empty(); })) return;
  for (const std::vector<llvm::Instruction*>& same : found) {
    for (llvm::Instruction* again : llvm::drop_begin(same)) again->replaceAllUsesWith(same.front());
    loop.digits.push_back(same.front());
  }
}

}  // namespace

bool worksharing_loop::contains(const llvm::User& user) const {
  const auto* at = llvm::dyn_cast<llvm::Instruction>(&user);
  return at != nullptr && body.contains(const_cast<llvm::BasicBlock*>(at->getParent()));
}

const named_variable* worksharing_loop::variable_at(const llvm::Value& address) const {
  const auto found = llvm::find(addresses, &address);
  return found != addresses.end() ? &pragma.variables[found - addresses.begin()] : nullptr;
}

bool calls_libomp(const llvm::Instruction& at, llvm::StringRef start_of_name) {
  const auto* call = llvm::dyn_cast<llvm::CallInst>(&at);
  return call != nullptr && call->getCalledOperand()->getName().starts_with(start_of_name);
}

llvm::CallInst* call_below(llvm::Instruction& first, llvm::StringRef start_of_name) {
  for (llvm::BasicBlock* block : llvm::breadth_first(first.getParent())) {
    for (llvm::Instruction* at = block == first.getParent() ? &first : &block->front(); at != nullptr;
         at = at->getNextNode()) {
      if (calls_libomp(*at, start_of_name)) return llvm::cast<llvm::CallInst>(at);
    }
  }
  return nullptr;
}

directive directive_of(const llvm::CallBase& marker) {
  llvm::StringRef text;
  llvm::getConstantStringInfo(marker.getArgOperand(0), text);
  return parse_directive(text);
}

void erase_loop_markers(llvm::Function& function) {
  for (llvm::CallInst* marker : loop_markers_in(function)) {
    auto* text = llvm::cast<llvm::GlobalVariable>(marker->getArgOperand(0));
    marker->eraseFromParent();
    if (text->use_empty()) text->eraseFromParent();
  }
}

std::vector<worksharing_loop> find_worksharing_loops(llvm::Function& function) {
  llvm::DominatorTree dominators(function);
  const llvm::LoopInfo nests(dominators);
  std::vector<worksharing_loop> loops;
  llvm::DenseSet<llvm::Value*> named;
  llvm::SetVector<llvm::AllocaInst*> promoted;
  for (llvm::CallInst* marker : loop_markers_in(function)) {
    worksharing_loop loop{.pragma = directive_of(*marker)};
    for (llvm::Value* address : llvm::drop_begin(marker->args())) {
      loop.addresses.emplace_back(address);
      named.insert(address);
    }
    llvm::AllocaInst* counter = find_frame(loop, *marker, dominators, nests);
    if (counter == nullptr) {
      loop.pragma.objection = "its iterations are not shared among threads in a way that Ferry knows";
    } else if (llvm::any_of(loops, [&](const worksharing_loop& other) { return other.start == loop.start; })) {
      continue;  // An `if` clause of `simd` gives a second copy of the loop, which may share the first one's chunks.
    } else {
      promoted.insert(counter);
    }
    loops.push_back(std::move(loop));
  }
  erase_loop_markers(function);
  for (const worksharing_loop& loop : loops) add_temporaries(loop, named, promoted);
  llvm::PromoteMemToReg(promoted.getArrayRef(), dominators);

  for (worksharing_loop& loop : loops) {
    if (loop.start == nullptr) continue;
    const auto* branch = llvm::cast<llvm::BranchInst>(loop.header->getTerminator());
    loop.counter = llvm::cast<llvm::PHINode>(llvm::cast<llvm::ICmpInst>(branch->getCondition())->getOperand(0));
    find_digits(loop);
    if (loop.pragma.has_reduction) find_reduction(loop);
    if (loop.body.contains(branch->getSuccessor(1)) || (loop.finish != nullptr && loop.contains(*loop.finish)))
      loop.pragma.objection = "a device cannot cancel a loop";
  }
  return loops;
}

}  // namespace ferry::compiler
