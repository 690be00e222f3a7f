#include "compiler/lower/origins.hpp"

#include <llvm/ADT/PostOrderIterator.h>

#include "compiler/flatten/resolve_pointers.hpp"
#include "compiler/ir/instructions.hpp"
#include "compiler/ir/loop_code.hpp"

namespace ferry::compiler {

bool provenance::merge(const provenance& other) {
  const auto state = [&] { return std::tuple(origins.size(), names_constant, is_from_data, is_address, may_be_null); };
  const auto before = state();
  origins.set_union(other.origins);
  names_constant |= other.names_constant;
  is_from_data |= other.is_from_data;
  is_address |= other.is_address;
  may_be_null |= other.may_be_null;
  return state() != before;
}

bool is_origin(const llvm::Value& value) {
  if (const auto* global = llvm::dyn_cast<llvm::GlobalVariable>(&value))
    return is_table(*global) || is_local_array(*global);
  return source_number(value) || llvm::isa<llvm::AllocaInst>(value) ||
         (llvm::isa<llvm::Argument>(value) && value.getType()->isPointerTy());
}

origin_analysis::origin_analysis(llvm::Function& function) {
  const llvm::ReversePostOrderTraversal<llvm::Function*> order(&function);
  for (bool changed = true; changed;) {
    changed = false;
    for (llvm::BasicBlock* block : order) {
      for (llvm::Instruction& at : *block) changed |= visit(at);
    }
  }
}

provenance origin_analysis::of(llvm::Value* value) const {
  provenance found;
  if (is_origin(*value)) {
    found.origins.insert(value);
  } else if (llvm::isa<llvm::ConstantPointerNull>(value)) {
    found.may_be_null = true;
  } else if (llvm::isa<llvm::GlobalValue>(value)) {
    found.names_constant = true;
    found.is_address = true;
  } else {
    found = values_.lookup(value);
  }
  return found;
}

bool origin_analysis::visit(llvm::Instruction& at) {
  if (is_origin(at)) return false;
  bool changed = false;
  provenance result;
  if (const auto access = as_access(at)) {
    const provenance target = of(access->pointer());
    for (llvm::Value* origin : target.origins) {
      if (llvm::isa<llvm::AllocaInst>(origin)) {
        if (access->writes()) changed |= contents_[origin].merge(of(access->stored));
        if (access->reads()) result.merge(contents_[origin]);
      } else {
        result.is_from_data |= at.getType()->isPointerTy() || (at.getType()->isIntegerTy(64) && source_number(*origin));
      }
    }
    result.is_address = true;
  } else if (auto* step = llvm::dyn_cast<llvm::GetElementPtrInst>(&at)) {
    result = of(step->getPointerOperand());
  } else if (!llvm::isa<llvm::CmpInst>(at)) {
    for (llvm::Value* operand : at.operands()) {
      if (!llvm::isa<llvm::Function>(operand) || !llvm::isa<llvm::CallBase>(at)) result.merge(of(operand));
    }
    result.is_address |= llvm::isa<llvm::IntToPtrInst>(at);
    // A pointer in a packed struct is loaded in parts.
    result.is_from_data |= llvm::isa<llvm::IntToPtrInst>(at) && result.origins.empty() && !result.names_constant;
  }
  // An integer that carries no pointer must not make the pointers that it meets into addresses.
  if (!at.getType()->isPointerTy() && result.origins.empty() && !result.names_constant && !result.is_from_data)
    return changed;
  if (at.getType()->isVoidTy()) return changed;
  return values_[&at].merge(result) || changed;
}

}  // namespace ferry::compiler
