#include "compiler/lower/expand_atomics.hpp"

#include <llvm/IR/IRBuilder.h>
#include <llvm/Transforms/Utils/LowerAtomic.h>

#include "compiler/ir/instructions.hpp"

namespace ferry::compiler {
namespace {

using llvm::AtomicRMWInst;

bool is_in_dialect(AtomicRMWInst& update) {
  const llvm::Type& type = *update.getType();
  if (update.getOperation() == AtomicRMWInst::FAdd) {
    return source_number(*memory_access{&update, 0, update.getType(), nullptr}.origin()).has_value();
  }
  if (!type.isIntegerTy(32) && !type.isIntegerTy(64)) return false;
  if (llvm::is_contained({AtomicRMWInst::Add, AtomicRMWInst::Sub, AtomicRMWInst::Xchg}, update.getOperation())) {
    return true;
  }
  return type.isIntegerTy(32) &&
         llvm::is_contained({AtomicRMWInst::And, AtomicRMWInst::Or, AtomicRMWInst::Xor}, update.getOperation());
}

void retry_until_swapped(AtomicRMWInst& update) {
  llvm::BasicBlock* before = update.getParent();
  llvm::BasicBlock* attempt = before->splitBasicBlock(&update);
  llvm::BasicBlock* after = attempt->splitBasicBlock(&update);
  llvm::IRBuilder<> builder(attempt->getTerminator());
  llvm::IntegerType* bits = builder.getIntNTy(update.getType()->getPrimitiveSizeInBits());

  llvm::PHINode* expected = builder.CreatePHI(bits, 2);
  llvm::Value* old = builder.CreateBitCast(expected, update.getType());
  llvm::Value* next = llvm::buildAtomicRMWValue(update.getOperation(), builder, old, update.getValOperand());
  llvm::Value* outcome =
      builder.CreateAtomicCmpXchg(update.getPointerOperand(), expected, builder.CreateBitCast(next, bits),
                                  update.getAlign(), update.getOrdering(), llvm::AtomicOrdering::Monotonic);
  expected->addIncoming(llvm::ConstantInt::get(bits, 0), before);
  expected->addIncoming(builder.CreateExtractValue(outcome, 0), attempt);
  builder.CreateCondBr(builder.CreateExtractValue(outcome, 1), after, attempt);
  attempt->getTerminator()->eraseFromParent();
  replace(update, old);
}

/// OpenCL 1.2 has no atomic store, and its loads take integers.
void make_regular(const memory_access& access) {
  llvm::IRBuilder<> builder(access.at);
  llvm::IntegerType* bits = builder.getIntNTy(access.size() * 8);
  if (auto* store = llvm::dyn_cast<llvm::StoreInst>(access.at)) {
    builder.CreateAtomicRMW(AtomicRMWInst::Xchg, access.pointer(), builder.CreateBitCast(access.stored, bits),
                            store->getAlign(), store->getOrdering());
    store->eraseFromParent();
  } else if (auto* load = llvm::dyn_cast<llvm::LoadInst>(access.at); load != nullptr && access.type != bits) {
    llvm::LoadInst* integer = builder.CreateAlignedLoad(bits, access.pointer(), load->getAlign());
    integer->setAtomic(load->getOrdering());
    replace(*load, builder.CreateBitCast(integer, access.type));
  }
}

/// No other iteration can see a local variable.
void make_plain(llvm::Instruction& at) {
  if (auto* load = llvm::dyn_cast<llvm::LoadInst>(&at)) {
    load->setAtomic(llvm::AtomicOrdering::NotAtomic);
  } else if (auto* store = llvm::dyn_cast<llvm::StoreInst>(&at)) {
    store->setAtomic(llvm::AtomicOrdering::NotAtomic);
  } else if (auto* update = llvm::dyn_cast<AtomicRMWInst>(&at)) {
    llvm::lowerAtomicRMWInst(update);
  } else {
    llvm::lowerAtomicCmpXchgInst(llvm::cast<llvm::AtomicCmpXchgInst>(&at));
  }
}

}  // namespace

void expand_atomics(const loop_code& loop, llvm::Function& function) {
  for (const memory_access& access : all_accesses(function)) {
    if (!access.at->isAtomic()) continue;
    if (source_number(*access.origin()) || loop.is_group_memory(*access.origin())) {
      make_regular(access);
    } else {
      make_plain(*access.at);
    }
  }
  for (AtomicRMWInst* update : all_of_kind<AtomicRMWInst>(function)) {
    if (!is_in_dialect(*update)) retry_until_swapped(*update);
  }
}

}  // namespace ferry::compiler
