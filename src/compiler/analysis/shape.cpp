#include "compiler/analysis/shape.hpp"

#include <llvm/Analysis/CFG.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/IntrinsicInst.h>

#include "compiler/ir/instructions.hpp"
#include "compiler/ir/markers.hpp"
#include "compiler/ir/math_functions.hpp"
#include "compiler/ir/watch_calls.hpp"

namespace ferry::compiler {
namespace {

bool is_light(llvm::Function& function) {
  llvm::SmallVector<std::pair<const llvm::BasicBlock*, const llvm::BasicBlock*>> back_edges;
  llvm::FindFunctionBackedges(function, back_edges);
  constexpr unsigned cost_of_math = 24;
  constexpr unsigned most_cost = 128;
  unsigned cost = function.getInstructionCount();
  for (const llvm::CallInst* call : all_of_kind<llvm::CallInst>(function)) {
    if (math_function(*call) && call->getIntrinsicID() == llvm::Intrinsic::not_intrinsic) cost += cost_of_math;
    if (is_watch_point(*call)) --cost;
  }
  return back_edges.empty() && cost <= most_cost;
}

bool may_trap(llvm::Function& function) {
  return llvm::any_of(llvm::instructions(function), [](const llvm::Instruction& at) {
    return at.isIntDivRem() && !llvm::isSafeToSpeculativelyExecute(&at);
  });
}

/// Whether `combine` is `*left = *left + *right`, or the same with another commutative instruction.
bool commutes(llvm::Function& combine) {
  const std::vector<memory_access> accesses = all_accesses(combine);
  if (combine.size() != 1 || accesses.size() != 3 || !accesses[2].writes()) return false;
  const auto is_whole = [&](const memory_access& access) {
    return llvm::isa<llvm::Argument>(access.pointer()) && access.type == accesses[2].type;
  };
  const auto* op = llvm::dyn_cast<llvm::Instruction>(accesses[2].stored);
  if (!llvm::all_of(accesses, is_whole) || op == nullptr || !op->isCommutative()) return false;
  const auto* call = llvm::dyn_cast<llvm::CallInst>(op);
  if (call != nullptr && call->arg_size() != 2) return false;
  return llvm::is_contained(op->operands(), accesses[0].at) && llvm::is_contained(op->operands(), accesses[1].at);
}

}  // namespace

void describe_shape(loop_code& loop) {
  module::module& code = loop.result();
  llvm::Function& body = *loop.hooks().front().function;
  const module::loop_traits& traits = loop.description().traits;
  code.kind = traits.kind;
  code.scan = traits.scan;
  code.sort = traits.sort;
  if (body.getArg(1)->getType()->isIntegerTy())
    code.index_bits = static_cast<int>(body.getArg(1)->getType()->getIntegerBitWidth());
  if (code.has_free_order) {
    const auto is_index = [](const llvm::Argument& each) { return each.getType()->isIntegerTy(); };
    code.rank = static_cast<int>(llvm::count_if(body.args(), is_index));
  }
  code.is_light = is_light(body);
  code.recurses = !all_markers(body, marker::rejoin).empty();
  code.value_size = traits.value_size;
  code.value_alignment = static_cast<int>(traits.value_alignment);
  code.may_divide_by_zero = llvm::any_of(loop.hooks(), [](const hook& each) { return may_trap(*each.function); });
  for (const hook& each : loop.hooks()) {
    if (each.kind != module::hook_kind::combine) continue;
    code.commutes = commutes(*each.function) && all_accesses(*each.function).back().size() == code.value_size;
  }
}

}  // namespace ferry::compiler
