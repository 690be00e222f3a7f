#include "compiler/lower/expand_memory.hpp"

#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/Support/KnownBits.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>

#include "compiler/ir/instructions.hpp"
#include "compiler/ir/llvm_versions.hpp"
#include "compiler/ir/markers.hpp"
#include "compiler/ir/refusal.hpp"

namespace ferry::compiler {
namespace {

std::uint64_t unit_of(const llvm::MemIntrinsic& call) {
  llvm::Align aligned = call.getDestAlign().valueOrOne();
  if (const auto* copy = llvm::dyn_cast<llvm::MemTransferInst>(&call)) {
    aligned = std::min(aligned, copy->getSourceAlign().valueOrOne());
  }
  const unsigned zeros = llvm::computeKnownBits(call.getLength(), call.getDataLayout()).countMinTrailingZeros();
  return std::min({aligned.value(), widest_access, std::uint64_t{1} << std::min(zeros, 3U)});
}

void expand(llvm::MemIntrinsic& call) {
  llvm::IRBuilder<> builder(&call);
  const llvm::Align unit(unit_of(call));
  llvm::IntegerType* word = builder.getIntNTy(unit.value() * 8);
  llvm::Value* count = builder.CreateLShr(builder.CreateZExt(call.getLength(), builder.getInt64Ty()), llvm::Log2(unit));
  auto* copy = llvm::dyn_cast<llvm::MemTransferInst>(&call);
  const auto read = [&](llvm::Value* index) -> llvm::Value* {
    if (copy != nullptr) {
      llvm::LoadInst* load =
          builder.CreateAlignedLoad(word, builder.CreateGEP(word, copy->getRawSource(), index), unit);
      load->setMetadata(copy_metadata, llvm::MDNode::get(call.getContext(), {}));
      return load;
    }
    llvm::Value* byte = builder.CreateZExt(llvm::cast<llvm::MemSetInst>(call).getValue(), word);
    return builder.CreateMul(byte, builder.getInt(llvm::APInt::getSplat(word->getBitWidth(), llvm::APInt(8, 1))));
  };
  const auto write = [&](llvm::Value* index, llvm::Value* value) {
    return builder.CreateAlignedStore(value, builder.CreateGEP(word, call.getRawDest(), index), unit);
  };

  constexpr std::uint64_t longest_unrolled = 32;
  if (const auto* fixed = llvm::dyn_cast<llvm::ConstantInt>(count);
      fixed && fixed->getZExtValue() <= longest_unrolled) {
    std::vector<llvm::Value*> words(fixed->getZExtValue());
    for (std::uint64_t k = 0; k < words.size(); ++k) words[k] = read(builder.getInt64(k));
    for (std::uint64_t k = 0; k < words.size(); ++k) write(builder.getInt64(k), words[k]);
    return;
  }

  llvm::Value* backwards = builder.getFalse();
  if (llvm::isa<llvm::MemMoveInst>(call)) backwards = builder.CreateICmpUGT(call.getRawDest(), copy->getRawSource());
  llvm::Instruction* if_any = llvm::SplitBlockAndInsertIfThen(builder.CreateIsNotNull(count), &call, false);
  auto [body, index] = insert_counted_loop(count, if_any);
  builder.SetInsertPoint(body);
  builder.SetCurrentDebugLocation(call.getDebugLoc());
  llvm::Value* mirrored = builder.CreateAdd(count, builder.CreateNot(index));
  index = builder.CreateSelect(backwards, mirrored, index);
  llvm::Value* value = read(index);
  llvm::StoreInst* store = write(index, value);
  // CUDA 13 unrolls this loop inside an insertion sort, and then drops one of its stores.
  if (llvm::isa<llvm::MemMoveInst>(call)) {
    llvm::cast<llvm::LoadInst>(value)->setVolatile(true);
    store->setVolatile(true);
  }
}

}  // namespace

void split_irregular_access(const memory_access& access) {
  const auto size = static_cast<std::uint64_t>(access.size());
  auto* load = llvm::dyn_cast<llvm::LoadInst>(access.at);
  if (load == nullptr && !llvm::isa<llvm::StoreInst>(access.at)) return;
  const llvm::Align unit =
      llvm::commonAlignment(std::min(llvm::getLoadStoreAlignment(access.at), llvm::Align(widest_access)), size);
  const std::uint64_t bits = access.at->getDataLayout().getTypeSizeInBits(access.type);
  if (unit.value() == size && bits == size * 8) return;
  if (access.at->isAtomic()) {
    throw refusal(*access.at, "a device has atomics only for aligned values of at most 8 bytes; use a smaller type");
  }

  llvm::IRBuilder<> builder(access.at);
  llvm::IntegerType* whole = builder.getIntNTy(size * 8);
  llvm::IntegerType* exact = builder.getIntNTy(bits);
  llvm::IntegerType* piece = builder.getIntNTy(unit.value() * 8);
  llvm::Value* value = load != nullptr
                           ? llvm::ConstantInt::get(whole, 0)
                           : builder.CreateZExt(builder.CreateBitOrPointerCast(access.stored, exact), whole);
  for (std::uint64_t offset = 0; offset < size; offset += unit.value()) {
    llvm::Value* pointer = builder.CreatePtrAdd(access.pointer(), builder.getInt64(offset));
    if (load != nullptr) {
      llvm::Value* part = builder.CreateZExt(builder.CreateAlignedLoad(piece, pointer, unit), whole);
      value = builder.CreateOr(value, builder.CreateShl(part, offset * 8));
    } else {
      builder.CreateAlignedStore(builder.CreateTrunc(builder.CreateLShr(value, offset * 8), piece), pointer, unit);
    }
  }
  if (load != nullptr) {
    load->replaceAllUsesWith(builder.CreateBitOrPointerCast(builder.CreateTrunc(value, exact), access.type));
  }
  access.at->eraseFromParent();
}

void expand_memory_intrinsics(llvm::Function& function) {
  for (llvm::MemIntrinsic* call : all_of_kind<llvm::MemIntrinsic>(function)) {
    expand(*call);
    call->eraseFromParent();
  }
}

void split_irregular_accesses(llvm::Function& function) {
  for (llvm::Instruction* at : all_of_kind<llvm::Instruction>(function)) {
    if (const auto access = as_access(*at)) split_irregular_access(*access);
  }
}

}  // namespace ferry::compiler
