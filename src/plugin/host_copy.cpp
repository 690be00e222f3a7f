#include "plugin/host_copy.hpp"

#include <llvm/ADT/SetVector.h>
#include <llvm/IR/Module.h>
#include <llvm/Transforms/Utils/Cloning.h>

#include "compiler/ir/instructions.hpp"
#include "compiler/stdlib/known_calls.hpp"

namespace ferry::compiler {
namespace {

using caller_map = llvm::DenseMap<llvm::Function*, std::vector<llvm::Function*>>;

/// The callers of each function that `start` leads to.
caller_map callers_from(llvm::Function& start) {
  llvm::SetVector<llvm::Function*> reached;
  caller_map callers;
  reached.insert(&start);
  for (std::size_t k = 0; k < reached.size(); ++k) {
    for (const llvm::CallBase* call : all_of_kind<llvm::CallBase>(*reached[k])) {
      auto* callee = llvm::dyn_cast<llvm::Function>(call->getCalledOperand()->stripPointerCastsAndAliases());
      if (callee == nullptr) continue;
      reached.insert(callee);
      callers[callee].push_back(reached[k]);
    }
  }
  return callers;
}

}  // namespace

bool takes_devices_path(llvm::Function& on_host) {
  // The device's copy has neither the host's branch nor the code that builds an exception.
  const caller_map callers = callers_from(on_host);
  return llvm::none_of(llvm::make_first_range(callers), [](const llvm::Function* callee) {
    return callee->getName() == on_device_function || callee->getName() == "__cxa_allocate_exception";
  });
}

llvm::Function* copy_without_access_checks(llvm::Function& on_host) {
  llvm::Function* check = on_host.getParent()->getFunction(checks_access_function);
  if (check == nullptr || !takes_devices_path(on_host)) return nullptr;

  const caller_map callers = callers_from(on_host);
  llvm::SetVector<llvm::Function*> checking;
  checking.insert(check);
  for (std::size_t k = 0; k < checking.size(); ++k) checking.set_union(callers.lookup(checking[k]));

  llvm::DenseMap<llvm::Function*, llvm::Function*> copies;
  for (llvm::Function* original : llvm::drop_begin(checking)) {
    if (original->isInterposable()) continue;  // the linker may choose another
    llvm::ValueToValueMapTy map;
    llvm::Function* copy = copies[original] = llvm::CloneFunction(original, map);
    copy->setLinkage(llvm::GlobalValue::InternalLinkage);
    copy->setComdat(nullptr);
  }
  for (const auto& [original, copy] : copies) {
    for (llvm::CallBase* call : all_of_kind<llvm::CallBase>(*copy)) {
      if (call->getCalledFunction() == check) {
        replace(*call, llvm::ConstantInt::get(call->getType(), 0));
      } else if (llvm::Function* unchecked = copies.lookup(call->getCalledFunction())) {
        call->setCalledFunction(unchecked);
      }
    }
  }
  return copies.lookup(&on_host);
}

}  // namespace ferry::compiler
