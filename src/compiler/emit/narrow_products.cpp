#include "compiler/emit/narrow_products.hpp"

#include <llvm/ADT/SetVector.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/PatternMatch.h>

#include "compiler/ir/instructions.hpp"
#include "compiler/ir/loop_code.hpp"

namespace ferry::compiler {
namespace {

bool may_be_narrow_data(llvm::Value* factor) {
  constexpr unsigned bits_with_sign = 17;
  llvm::SmallSetVector<llvm::Value*, 8> origins;
  origins.insert(factor);
  for (std::size_t next = 0; next < origins.size(); ++next) {
    auto* at = llvm::dyn_cast<llvm::Instruction>(origins[next]);
    if (at == nullptr || at->getType()->isIntegerTy(1)) continue;
    if (llvm::isa<llvm::PHINode, llvm::SelectInst, llvm::SExtInst, llvm::ZExtInst, llvm::FreezeInst>(at)) {
      origins.insert(at->op_begin(), at->op_end());
      continue;
    }
    const auto access = as_access(*at);
    const bool may_become_register = access && !source_number(*access->origin());
    if (may_become_register || llvm::ComputeMaxSignificantBits(at, at->getDataLayout()) <= bits_with_sign) return true;
  }
  return false;
}

}  // namespace

bool may_be_narrow_product(const llvm::BinaryOperator& at) {
  const auto makes_a_shift = [](llvm::Value* factor) { return match(factor, llvm::PatternMatch::m_Power2()); };
  return at.getOpcode() == llvm::Instruction::Mul && llvm::none_of(at.operands(), makes_a_shift) &&
         llvm::any_of(at.operands(), may_be_narrow_data);
}

}  // namespace ferry::compiler
