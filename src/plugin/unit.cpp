#include "plugin/unit.hpp"

#include <fmt/format.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>

namespace ferry::compiler {

// Demanglers take what follows a dot for the mark of a clone, so a profile still shows the user's name.
std::string exported_name(const llvm::GlobalValue& local, std::uint64_t unit_id) {
  return fmt::format("{}.ferry.{}", local.getName().str(), unit_id);
}

void for_each_reference(llvm::GlobalValue& global, llvm::function_ref<void(llvm::GlobalValue&)> visit) {
  llvm::SmallPtrSet<llvm::Constant*, 32> seen;
  std::vector<llvm::User*> pending{&global};
  if (auto* function = llvm::dyn_cast<llvm::Function>(&global)) {
    for (llvm::Instruction& at : llvm::instructions(*function)) {
      // A later pass erases the names that these take, so nothing else may hold on to them.
      if (!llvm::isa<llvm::InstrProfInstBase>(at)) pending.push_back(&at);
    }
  }
  while (!pending.empty()) {
    llvm::User* user = pending.back();
    pending.pop_back();
    for (llvm::Value* operand : user->operand_values()) {
      auto* constant = llvm::dyn_cast_or_null<llvm::Constant>(operand);
      if (constant == nullptr || llvm::isa<llvm::ConstantData>(constant) || !seen.insert(constant).second) continue;
      if (auto* named = llvm::dyn_cast<llvm::GlobalValue>(constant)) {
        visit(*named);
      } else {
        pending.push_back(constant);
      }
    }
  }
}

std::vector<llvm::Constant*> items_of(const llvm::Constant& list) {
  const auto* variable = llvm::dyn_cast<llvm::GlobalVariable>(&list);
  const llvm::Constant* items = variable != nullptr ? variable->getInitializer() : &list;
  std::vector<llvm::Constant*> found;
  while (llvm::Constant* next = items->getAggregateElement(found.size())) found.push_back(next);
  return found;
}

}  // namespace ferry::compiler
