#include "compiler/flatten/thread_locals.hpp"

#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/Support/xxhash.h>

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
      // Each word has its own marker. If two shared one, their difference would fold to zero and hide the reads.
      for (std::uint64_t k = 0; k < words; ++k) {
        llvm::CallInst* unknown =
            insert_marker(first, marker::threads_value,
                          {builder.getInt64(llvm::xxh3_64bits(variable.getName())), builder.getInt64(k)});
        unknown->setDebugLoc(use->getDebugLoc());
        builder.CreateStore(unknown, builder.CreateConstGEP1_64(builder.getInt64Ty(), local, k));
      }
      copy = local;
    }
    replace(*use, copy);
  }
  if (copies.empty()) return false;

  // Otherwise `++count` would vanish with its store, and its read with it.
  for (llvm::StoreInst* store : all_of_kind<llvm::StoreInst>(function)) {
    llvm::SmallVector<const llvm::Value*> places;
    llvm::getUnderlyingObjects(store->getPointerOperand(), places);
    const bool is_to_copy =
        llvm::any_of(copies, [&](const auto& each) { return llvm::is_contained(places, each.second); });
    if (is_to_copy && !store->getValueOperand()->getType()->isPointerTy() &&
        !is_marker(*store->getValueOperand(), marker::threads_value))
      insert_marker(*store, marker::keep, {store->getValueOperand()});
  }
  return true;
}

void drop_kept_values(llvm::Function& function) {
  for (llvm::CallInst* each : all_markers(function, marker::keep)) each->eraseFromParent();
}

}  // namespace ferry::compiler
