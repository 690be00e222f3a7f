#include "frontend/cuda/cuda_warps.hpp"

#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/DebugInfoMetadata.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/Module.h>

#include "compiler/analysis/effects.hpp"
#include "compiler/ir/instructions.hpp"
#include "compiler/ir/local_arrays.hpp"
#include "compiler/stdlib/known_calls.hpp"
#include "frontend/cuda/cuda_entry.hpp"
#include "frontend/cuda/divergence.hpp"
#include "frontend/cuda/lockstep.hpp"

namespace ferry::frontend {
namespace {

/// The name of the warp's function that this calls, such as "shuffle". It is empty for any other instruction.
llvm::StringRef warp_function(const llvm::Instruction& at) {
  const auto* call = llvm::dyn_cast<llvm::CallInst>(&at);
  llvm::StringRef name = call != nullptr ? call->getCalledOperand()->getName() : "";
  return name.consume_front("ferry.relay.warp_") ? name : "";
}

bool may_be_shared(const llvm::Value* pointer, const llvm::Function& code, const module::signature& signature) {
  llvm::SmallVector<const llvm::Value*> objects;
  llvm::getUnderlyingObjects(pointer, objects, nullptr, /*MaxLookup=*/0);
  for (const auto [k, parameter] : llvm::enumerate(signature.parameters)) {
    if (parameter.space == module::address_space::local &&
        llvm::is_contained(objects, code.getArg(entry::address_of(k))))
      return true;
  }
  return llvm::any_of(objects, [](const llvm::Value* object) { return compiler::is_local_array(*object); });
}

llvm::Function& call_imitations(llvm::Function& code, const std::string& way) {
  for (llvm::CallInst* call : compiler::all_of_kind<llvm::CallInst>(code)) {
    if (const llvm::StringRef name = warp_function(*call); !name.empty())
      call->setCalledFunction(code.getParent()->getFunction(way + name.str()));
  }
  compiler::optimizer passes;
  llvm::Function& flat = compiler::copy_for_analysis(code, passes);
  bind_cuda_indices(flat);
  return flat;
}

/// Such a call needs a place in the source, since it is inlined.
void call_before(llvm::Instruction& at, llvm::StringRef name, llvm::ArrayRef<llvm::Value*> arguments = {}) {
  llvm::CallInst* call = llvm::IRBuilder<>(&at).CreateCall(at.getModule()->getFunction(name), arguments);
  if (!call->getDebugLoc())
    call->setDebugLoc(llvm::DILocation::get(at.getContext(), 0, 0, at.getFunction()->getSubprogram()));
}

}  // namespace

warp_uses find_warp_uses(llvm::Function& code, const module::signature& signature) {
  const auto divergent = divergent_blocks(
      code, [](const llvm::Instruction& at) { return differs_between_items(at) || !warp_function(at).empty(); });
  const auto beside_loads = stores_beside_loads(code);
  warp_uses found{.waiting_loops = waiting_loops(code)};
  for (llvm::Instruction& at : llvm::instructions(code)) {
    const auto note = [&](const llvm::Instruction*& first) {
      if (first == nullptr && divergent.contains(at.getParent())) first = &at;
    };
    if (!warp_function(at).empty()) {
      found.has_calls = true;
      note(found.divergent_call);
    } else if (compiler::is_barrier(at)) {
      note(found.divergent_barrier);
    } else if (const auto* store = llvm::dyn_cast<llvm::StoreInst>(&at);
               store != nullptr && store->isVolatile() &&
               (beside_loads.contains(store) || may_be_shared(store->getPointerOperand(), code, signature))) {
      found.stores_in_step.push_back(&at);
    }
  }
  return found;
}

llvm::Function& imitate_warps_together(llvm::Function& code) { return call_imitations(code, "ferry_together_"); }

llvm::Function& imitate_warps_in_turns(llvm::Function& code, const warp_uses& uses) {
  if (!uses.has_calls && uses.stores_in_step.empty() && uses.waiting_loops.empty()) return code;
  call_before(*code.getEntryBlock().getFirstNonPHIOrDbgOrAlloca(), "ferry_in_turns_begin");
  for (const auto [place, at] : llvm::enumerate(meeting_points(code, uses.stores_in_step)))
    call_before(*at, "ferry_in_turns_active", llvm::ConstantInt::get(code.getContext(), llvm::APInt(32, place)));
  for (llvm::BasicBlock* header : uses.waiting_loops) call_before(*header->getTerminator(), "ferry_in_turns_pause");
  return call_imitations(code, "ferry_in_turns_");
}

}  // namespace ferry::frontend
