#include "compiler/lower/set_aside.hpp"

#include <llvm/ADT/SetVector.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/IRBuilder.h>

#include "compiler/ir/instructions.hpp"
#include "compiler/ir/refusal.hpp"

namespace ferry::compiler {
namespace {

bool is_plain_number(const llvm::Type& type) {
  return type.isFloatTy() || type.isDoubleTy() || (type.isIntegerTy() && type.getIntegerBitWidth() <= 64);
}

bool is_in_refused_expression(const loop_description& description, const llvm::Instruction& at) {
  // These belong to the whole body, and have only a neighbour's line.
  if (!at.getDebugLoc() && (llvm::isa<llvm::AllocaInst>(at) || !at.mayReadOrWriteMemory()) &&
      at.getType()->isPointerTy())
    return false;
  const llvm::DILocation* frame = users_frame(description, location_of(at));
  return frame != nullptr && description.set_aside.contains(expression_at(*frame));
}

/// The local variables whose contents are lost with the instruction.
void add_written_locals(llvm::Instruction& at, llvm::SetVector<llvm::Instruction*>& lost) {
  if (!at.mayWriteToMemory()) return;
  for (llvm::Value* operand : at.operand_values()) {
    if (!operand->getType()->isPointerTy()) continue;
    if (auto* local = llvm::dyn_cast<llvm::AllocaInst>(llvm::getUnderlyingObject(operand))) lost.insert(local);
  }
}

llvm::Value* unknown_number(llvm::Instruction& before) {
  llvm::IRBuilder<> builder(&before.getFunction()->getEntryBlock().front());
  llvm::Value* place = builder.CreateAlloca(builder.getInt64Ty());
  builder.SetInsertPoint(llvm::isa<llvm::PHINode>(before) ? before.getParent()->getFirstNonPHI() : &before);
  builder.SetCurrentDebugLocation({});
  llvm::Value* bits = builder.CreateLoad(builder.getInt64Ty(), place, /*isVolatile=*/true);
  llvm::Type* type = before.getType();
  return type->isIntegerTy() ? builder.CreateTrunc(bits, type) : builder.CreateUIToFP(bits, type);
}

}  // namespace

void set_aside(const loop_description& description, llvm::Function& function) {
  llvm::SetVector<llvm::Instruction*> lost;
  for (llvm::Instruction& at : llvm::instructions(function)) {
    if (!at.isTerminator() && is_in_refused_expression(description, at)) lost.insert(&at);
  }
  for (std::size_t k = 0; k < lost.size(); ++k) {
    add_written_locals(*lost[k], lost);
    if (is_plain_number(*lost[k]->getType())) continue;
    for (llvm::User* user : lost[k]->users()) {
      if (auto* next = llvm::cast<llvm::Instruction>(user); !next->isTerminator()) lost.insert(next);
    }
  }
  for (llvm::Instruction* at : lost) {
    if (at->use_empty()) continue;
    at->replaceAllUsesWith(is_plain_number(*at->getType()) ? unknown_number(*at)
                                                           : llvm::PoisonValue::get(at->getType()));
  }
  for (llvm::Instruction* at : lost) at->eraseFromParent();
}

}  // namespace ferry::compiler
