#include "compiler/ir/markers.hpp"

#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/Module.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>

#include <array>

#include "compiler/ir/failures.hpp"
#include "compiler/ir/instructions.hpp"
#include "compiler/ir/loop_code.hpp"

namespace ferry::compiler {
namespace {

llvm::StringRef name_of_marker(marker kind) {
  static constexpr std::array names{"ferry.dynamic_object", "ferry.virtual_base", "ferry.allocate",    "ferry.deallocate",
                                    "ferry.size_of",        "ferry.counted",      "ferry.reads_count", "ferry.locate"};
  return names.at(static_cast<std::size_t>(kind));
}

llvm::FunctionCallee declare_marker(llvm::Module& module, marker kind) {
  llvm::IRBuilder<> types(module.getContext());
  llvm::Type* result = types.getPtrTy();
  if (kind == marker::deallocate || kind == marker::reads_count) result = types.getVoidTy();
  if (kind == marker::size_of || kind == marker::locate) result = types.getInt64Ty();
  auto* signature = llvm::FunctionType::get(result, true);
  if (!llvm::is_contained({marker::allocate, marker::deallocate, marker::size_of, marker::reads_count}, kind))
    return declare_pure(module, name_of_marker(kind), signature);
  llvm::FunctionCallee callee = module.getOrInsertFunction(name_of_marker(kind), signature);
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
  return call != nullptr && call->getCalledOperand()->getName() == name_of_marker(kind);
}

std::vector<llvm::CallInst*> all_markers(llvm::Function& function, marker kind) {
  std::vector<llvm::CallInst*> calls = all_of_kind<llvm::CallInst>(function);
  llvm::erase_if(calls, [&](const llvm::CallInst* call) { return !is_marker(*call, kind); });
  return calls;
}

llvm::CallInst& insert_failure(llvm::Instruction& at, const std::string& reason) {
  replace_by_failure(*insert_marker(at, marker::size_of, {}), reason);
  return *llvm::cast<llvm::CallInst>(at.getPrevNode());
}

void fail_if(llvm::Value* condition, llvm::Instruction& at, const std::string& reason) {
  llvm::Instruction* end = llvm::SplitBlockAndInsertIfThen(condition, &at, /*Unreachable=*/true);
  end->setDebugLoc(at.getDebugLoc());
  insert_failure(*end, reason);
}

}  // namespace ferry::compiler
