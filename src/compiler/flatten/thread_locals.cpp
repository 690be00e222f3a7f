#include "compiler/flatten/thread_locals.hpp"

#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/IntrinsicInst.h>

#include "compiler/ir/instructions.hpp"
#include "compiler/ir/markers.hpp"

namespace ferry::compiler {

bool make_thread_locals_local(llvm::Function& function) {
  constexpr std::uint64_t most_words = 32;
  llvm::DenseMap<llvm::Value*, llvm::Value*> copies;
  for (llvm::IntrinsicInst* use : all_of_kind<llvm::IntrinsicInst>(function)) {
    if (use->getIntrinsicID() != llvm::Intrinsic::threadlocal_address) continue;
    const auto& variable = *llvm::cast<llvm::GlobalValue>(use->getArgOperand(0));
    const std::uint64_t words = llvm::divideCeil(function.getDataLayout().getTypeAllocSize(variable.getValueType()), 8);
    if (words > most_words) continue;
    llvm::Value*& copy = copies[use->getArgOperand(0)];
    if (copy == nullptr) {
      llvm::Instruction& first = function.getEntryBlock().front();
      llvm::IRBuilder<> builder(&first);
      llvm::AllocaInst* local = builder.CreateAlloca(llvm::ArrayType::get(builder.getInt64Ty(), words));
      local->setAlignment(std::max(local->getAlign(), variable.getPointerAlignment(function.getDataLayout())));
      llvm::CallInst* unknown = insert_marker(first, marker::threads_value, {});
      unknown->setDebugLoc(use->getDebugLoc());
      for (std::uint64_t k = 0; k < words; ++k)
        builder.CreateStore(unknown, builder.CreateConstGEP1_64(builder.getInt64Ty(), local, k));
      copy = local;
    }
    replace(*use, copy);
  }
  return !copies.empty();
}

}  // namespace ferry::compiler
