#include "plugin/shifts.hpp"

#include <llvm/ADT/SetVector.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/MDBuilder.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>

#include "compiler/ir/instructions.hpp"
#include "module/heap_interface.hpp"
#include "plugin/image_lists.hpp"

namespace ferry::compiler {
namespace {

/// Where the arithmetic that gives `pointer` starts. Null if it is sure to go back no further than an element.
llvm::Value* start_of_shift(llvm::GetElementPtrInst& pointer) {
  const llvm::DataLayout& layout = pointer.getDataLayout();
  const auto goes_forwards = [&](const llvm::Value* index) { return llvm::isKnownNonNegative(index, layout); };
  bool may_go_back = false;
  llvm::Value* start = &pointer;
  while (auto* step = llvm::dyn_cast<llvm::GEPOperator>(start)) {
    llvm::APInt bytes(layout.getIndexTypeSizeInBits(step->getType()), 0);
    may_go_back |= step->accumulateConstantOffset(layout, bytes) ? bytes.slt(-heap::widest_element)
                                                                 : !llvm::all_of(step->indices(), goes_forwards);
    start = step->getPointerOperand();
  }
  return may_go_back && !llvm::isa<llvm::AllocaInst>(start) ? start : nullptr;
}

/// Whether a loop could capture it. One that steps `start` through a loop is left alone, since that must stay quick.
bool is_kept(const llvm::Value& pointer, const llvm::Value& start) {
  llvm::SmallSetVector<const llvm::Value*, 8> copies;
  copies.insert(&pointer);
  bool is_found = false;
  for (std::size_t k = 0; k < copies.size(); ++k) {
    for (const llvm::User* user : copies[k]->users()) {
      if (user == &start) return false;
      if (llvm::isa<llvm::PHINode, llvm::SelectInst, llvm::InsertValueInst, llvm::InsertElementInst,
                    llvm::ShuffleVectorInst>(user))
        copies.insert(user);
      is_found |= llvm::isa<llvm::StoreInst>(user)
                      ? user->getOperand(0) == copies[k]
                      : llvm::isa<llvm::ReturnInst, llvm::CallBase>(user) && !llvm::isa<llvm::IntrinsicInst>(user);
    }
  }
  return is_found;
}

void note_shift(llvm::GetElementPtrInst& pointer, llvm::Value& start) {
  llvm::Instruction* next = pointer.getNextNode();
  llvm::IRBuilder<> ir(next);
  ir.SetInsertPoint(llvm::SplitBlockAndInsertIfThen(ir.CreateICmpULT(&pointer, &start), next, false,
                                                    llvm::MDBuilder(ir.getContext()).createUnlikelyBranchWeights()));
  ir.CreateCall(define_caller(*declare_optional(*next->getModule(), "ferry_note_shift", 2)), {&start, &pointer});
}

}  // namespace

void note_shifts(llvm::Module& host) {
  std::vector<std::pair<llvm::GetElementPtrInst*, llvm::Value*>> shifts;
  for (llvm::Function& function : host) {
    if (function.isDeclarationForLinker()) continue;
    for (llvm::GetElementPtrInst* pointer : all_of_kind<llvm::GetElementPtrInst>(function)) {
      if (pointer->getType() != llvm::PointerType::getUnqual(host.getContext())) continue;
      llvm::Value* start = start_of_shift(*pointer);
      if (start != nullptr && is_kept(*pointer, *start)) shifts.emplace_back(pointer, start);
    }
  }
  for (const auto& [pointer, start] : shifts) note_shift(*pointer, *start);
}

}  // namespace ferry::compiler
