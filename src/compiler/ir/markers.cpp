#include "compiler/ir/markers.hpp"

#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/Module.h>

#include <array>

#include "compiler/ir/instructions.hpp"
#include "compiler/ir/loop_code.hpp"

namespace ferry::compiler {
namespace {

struct marker_facts {
  enum class result : std::uint8_t { nothing, pointer, number };

  llvm::StringRef name;
  result gives;
  bool is_pure;
  const char* macro = nullptr;
};

/// In the order of the enumeration.
constexpr std::array<marker_facts, 18> markers{{
    {"ferry.dynamic_object", marker_facts::result::pointer, true},
    {"ferry.virtual_base", marker_facts::result::pointer, true},
    {"ferry.allocate", marker_facts::result::pointer, false},
    {"ferry.deallocate", marker_facts::result::nothing, false},
    {"ferry.size_of", marker_facts::result::number, false},
    {"ferry.counted", marker_facts::result::pointer, true},
    {"ferry.reads_count", marker_facts::result::nothing, false},
    {"ferry.ends_owner", marker_facts::result::nothing, false},
    {"ferry.find_segment", marker_facts::result::number, true, "FERRY_FIND_SEGMENT"},
    {"ferry.segment_distance", marker_facts::result::number, true, "FERRY_SEGMENT_DISTANCE"},
    {"ferry.segment_holds", marker_facts::result::number, true, "FERRY_SEGMENT_HOLDS"},
    {"ferry.rejoin", marker_facts::result::nothing, false, "FERRY_REJOIN"},
    {"ferry.spill_push", marker_facts::result::number, false, "FERRY_SPILL_PUSH"},
    {"ferry.spill_pop", marker_facts::result::number, false, "FERRY_SPILL_POP"},
    {"ferry.spill_store", marker_facts::result::nothing, false, "FERRY_SPILL_STORE"},
    {"ferry.spill_load", marker_facts::result::number, false, "FERRY_SPILL_LOAD"},
    {"ferry.threads_value", marker_facts::result::number, true},
    {"ferry.keep", marker_facts::result::nothing, false},
}};

const marker_facts& facts_of(marker kind) { return markers.at(static_cast<std::size_t>(kind)); }

llvm::FunctionCallee declare_marker(llvm::Module& module, marker kind) {
  llvm::IRBuilder<> types(module.getContext());
  const marker_facts& facts = facts_of(kind);
  const std::array<llvm::Type*, 3> results{types.getVoidTy(), types.getPtrTy(), types.getInt64Ty()};
  auto* signature = llvm::FunctionType::get(results.at(static_cast<std::size_t>(facts.gives)), true);
  if (facts.is_pure) return declare_pure(module, facts.name, signature);
  llvm::FunctionCallee callee = module.getOrInsertFunction(facts.name, signature);
  auto* declared = llvm::cast<llvm::Function>(callee.getCallee());
  declared->setOnlyAccessesInaccessibleMemOrArgMem();
  declared->setDoesNotThrow();
  declared->setWillReturn();
  if (kind == marker::allocate) declared->setReturnDoesNotAlias();
  return callee;
}

}  // namespace

llvm::CallInst* insert_marker(llvm::Instruction& before, marker kind, llvm::ArrayRef<llvm::Value*> arguments) {
  return llvm::IRBuilder<>(&before).CreateCall(declare_marker(*before.getModule(), kind), arguments);
}

bool is_marker(const llvm::Value& value, marker kind) {
  const auto* call = llvm::dyn_cast<llvm::CallInst>(&value);
  return call != nullptr && call->getCalledOperand()->getName() == facts_of(kind).name;
}

const char* macro_for(const llvm::Value& value) {
  const auto* call = llvm::dyn_cast<llvm::CallInst>(&value);
  if (call == nullptr) return nullptr;
  const auto* found = std::ranges::find(markers, call->getCalledOperand()->getName(), &marker_facts::name);
  return found != markers.end() ? found->macro : nullptr;
}

std::vector<llvm::CallInst*> all_markers(llvm::Function& function, marker kind) {
  std::vector<llvm::CallInst*> calls = all_of_kind<llvm::CallInst>(function);
  llvm::erase_if(calls, [&](const llvm::CallInst* call) { return !is_marker(*call, kind); });
  return calls;
}

bool drop_markers_of_locals(llvm::Function& function) {
  bool changed = false;
  for (const marker kind : {marker::dynamic_object, marker::virtual_base, marker::ends_owner}) {
    for (llvm::CallInst* each : all_markers(function, kind)) {
      if (!llvm::isa<llvm::AllocaInst>(llvm::getUnderlyingObject(each->getArgOperand(0), 0))) continue;
      if (!each->use_empty()) each->replaceAllUsesWith(each->getArgOperand(0));
      each->eraseFromParent();
      changed = true;
    }
  }
  return changed;
}

}  // namespace ferry::compiler
