#include "plugin/shifts.hpp"

#include <llvm/ADT/SetVector.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/Dominators.h>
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

/// Whether a loop could capture the pointer through this use. One that steps `start` through a loop is left alone,
/// since that must stay quick.
bool is_kept(const llvm::Use& first, const llvm::Value& start) {
  llvm::SmallSetVector<const llvm::Use*, 8> uses;
  uses.insert(&first);
  bool is_found = false;
  for (std::size_t k = 0; k < uses.size(); ++k) {
    const llvm::User* user = uses[k]->getUser();
    if (user == &start) return false;
    if (llvm::isa<llvm::PHINode, llvm::SelectInst, llvm::InsertValueInst, llvm::InsertElementInst,
                  llvm::ShuffleVectorInst>(user))
      for (const llvm::Use& next : user->uses()) uses.insert(&next);
    is_found |= llvm::isa<llvm::StoreInst>(user)
                    ? uses[k]->getOperandNo() == 0
                    : llvm::isa<llvm::ReturnInst, llvm::CallBase>(user) && !llvm::isa<llvm::IntrinsicInst>(user);
  }
  return is_found;
}

/// The note goes where the pointer is used, since the optimiser also computes pointers that it then throws away.
void note_shift(llvm::Value& pointer, llvm::Value& start, llvm::Instruction& user) {
  const bool chooses = llvm::isa<llvm::PHINode, llvm::SelectInst>(user);
  llvm::Instruction* place = chooses ? user.getNextNode() : &user;
  if (llvm::isa<llvm::PHINode>(user)) place = &*user.getParent()->getFirstInsertionPt();
  llvm::IRBuilder<> ir(place);
  llvm::Value* goes_back = ir.CreateICmpULT(&pointer, &start);
  if (chooses) goes_back = ir.CreateLogicalAnd(ir.CreateICmpEQ(&user, &pointer), goes_back);
  ir.SetInsertPoint(llvm::SplitBlockAndInsertIfThen(goes_back, place, false,
                                                    llvm::MDBuilder(ir.getContext()).createUnlikelyBranchWeights()));
  ir.CreateCall(define_caller(*declare_optional(*user.getModule(), "ferry_note_shift", 2)), {&start, &pointer});
}

void note_shifts_in(llvm::Function& function) {
  const llvm::DominatorTree dominators(function);
  llvm::SetVector<std::tuple<llvm::Value*, llvm::Value*, llvm::Instruction*>> shifts;
  for (llvm::GetElementPtrInst* pointer : all_of_kind<llvm::GetElementPtrInst>(function)) {
    if (pointer->getType() != llvm::PointerType::getUnqual(function.getContext())) continue;
    llvm::Value* start = start_of_shift(*pointer);
    if (start == nullptr) continue;
    for (const llvm::Use& use : pointer->uses()) {
      if (!is_kept(use, *start)) continue;
      auto* user = llvm::cast<llvm::Instruction>(use.getUser());
      // A pointer that only one of a phi's ways has is noted at the end of that way.
      if (const auto* phi = llvm::dyn_cast<llvm::PHINode>(user);
          phi != nullptr && !dominators.properlyDominates(pointer->getParent(), phi->getParent()))
        user = phi->getIncomingBlock(use)->getTerminator();
      shifts.insert({pointer, start, user});
    }
  }
  for (const auto& [pointer, start, user] : shifts) note_shift(*pointer, *start, *user);
}

}  // namespace

void note_shifts(llvm::Module& host) {
  for (llvm::Function& function : host) {
    if (!function.isDeclarationForLinker()) note_shifts_in(function);
  }
}

}  // namespace ferry::compiler
