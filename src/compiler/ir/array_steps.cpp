#include "compiler/ir/array_steps.hpp"

#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/PatternMatch.h>

#include "compiler/ir/instructions.hpp"

namespace ferry::compiler {

array_steps::array_steps(llvm::Function& function) : function_(function) {
  for (llvm::GetElementPtrInst* each : all_of_kind<llvm::GetElementPtrInst>(function)) {
    auto* array = llvm::dyn_cast<llvm::ArrayType>(each->getSourceElementType());
    if (array != nullptr && each->getNumIndices() == 2 && each->getDebugLoc() &&
        llvm::PatternMatch::match(each->getOperand(1), llvm::PatternMatch::m_Zero()))
      by_line_[each->getDebugLoc().get()].push_back({array, each->getPointerOperand(), each->getOperand(2)});
  }
}

void array_steps::restore() const {
  for (llvm::GetElementPtrInst* each : all_of_kind<llvm::GetElementPtrInst>(function_)) {
    const auto known = by_line_.find(each->getDebugLoc().get());
    if (known == by_line_.end() || each->getNumIndices() != 1 || each->hasAllConstantIndices()) continue;
    const auto was = llvm::find_if(known->second, [&](const step& before) {
      return before.array->getElementType() == each->getSourceElementType() &&
             before.start == each->getPointerOperand() && before.index == each->getOperand(1);
    });
    if (was == known->second.end()) continue;
    llvm::IRBuilder<> builder(each);
    llvm::Value* zero = llvm::Constant::getNullValue(was->index->getType());
    replace(*each, builder.CreateGEP(was->array, was->start, {zero, was->index}, "", each->getNoWrapFlags()));
  }
}

}  // namespace ferry::compiler
