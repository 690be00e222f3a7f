#pragma once

// Small helpers for walking and changing a function's instructions.

#include <llvm/IR/Constants.h>
#include <llvm/IR/DataLayout.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Instructions.h>
#include <llvm/IR/Operator.h>

#include <optional>
#include <vector>

namespace ferry::compiler {

/// A snapshot, so that the caller may change the function as it goes.
template <class Kind>
std::vector<Kind*> all_of_kind(llvm::Function& function) {
  std::vector<Kind*> found;
  for (llvm::Instruction& at : llvm::instructions(function)) {
    if (auto* match = llvm::dyn_cast<Kind>(&at)) found.push_back(match);
  }
  return found;
}

inline void replace(llvm::Instruction& old, llvm::Value* value) {
  old.replaceAllUsesWith(value);
  old.eraseFromParent();
}

inline unsigned bits_of(const llvm::Value* value) { return value->getType()->getScalarSizeInBits(); }

/// A load, a store or an atomic operation.
struct memory_access {
  llvm::Instruction* at;
  unsigned pointer_operand;
  llvm::Type* type;
  llvm::Value* stored;  ///< null for a load

  llvm::Value* pointer() const { return at->getOperand(pointer_operand); }
  bool reads() const { return !llvm::isa<llvm::StoreInst>(at); }
  bool writes() const { return stored != nullptr; }
  std::int64_t size() const { return static_cast<std::int64_t>(at->getDataLayout().getTypeStoreSize(type)); }

  /// Once pointers are lowered, each is an origin, or one step of bytes from it.
  llvm::Value* origin() const {
    auto* step = llvm::dyn_cast<llvm::GEPOperator>(pointer());
    return step != nullptr ? step->getPointerOperand() : pointer();
  }
  llvm::Value* offset() const {
    auto* step = llvm::dyn_cast<llvm::GEPOperator>(pointer());
    return step != nullptr ? step->getOperand(1) : llvm::ConstantInt::get(at->getContext(), llvm::APInt(64, 0));
  }
  std::optional<std::int64_t> constant_offset() const {
    const auto* constant = llvm::dyn_cast<llvm::ConstantInt>(offset());
    return constant != nullptr ? std::optional(constant->getSExtValue()) : std::nullopt;
  }
};

inline std::optional<memory_access> as_access(llvm::Instruction& at) {
  const auto writing = [&](unsigned pointer, llvm::Value* value) {
    return memory_access{&at, pointer, value->getType(), value};
  };
  if (llvm::isa<llvm::LoadInst>(at)) return memory_access{&at, 0, at.getType(), nullptr};
  if (auto* store = llvm::dyn_cast<llvm::StoreInst>(&at)) return writing(1, store->getValueOperand());
  if (auto* update = llvm::dyn_cast<llvm::AtomicRMWInst>(&at)) return writing(0, update->getValOperand());
  if (auto* exchange = llvm::dyn_cast<llvm::AtomicCmpXchgInst>(&at)) return writing(0, exchange->getNewValOperand());
  return std::nullopt;
}

inline std::vector<memory_access> all_accesses(llvm::Function& function) {
  std::vector<memory_access> found;
  for (llvm::Instruction& at : llvm::instructions(function)) {
    if (const auto access = as_access(at)) found.push_back(*access);
  }
  return found;
}

}  // namespace ferry::compiler
