#include "compiler/ir/choices.hpp"

#include <llvm/IR/GetElementPtrTypeIterator.h>

#include "compiler/ir/layout.hpp"

namespace ferry::compiler {

std::optional<split_offset> split(const llvm::GetElementPtrInst& step) {
  const llvm::DataLayout& layout = step.getDataLayout();
  split_offset result;
  const llvm::Type* outer = nullptr;
  for (auto at = llvm::gep_type_begin(step); at != llvm::gep_type_end(step); outer = at.getIndexedType(), ++at) {
    const auto* constant = llvm::dyn_cast<llvm::ConstantInt>(at.getOperand());
    if (llvm::StructType* record = at.getStructTypeOrNull()) {
      result.constant +=
          static_cast<std::int64_t>(layout.getStructLayout(record)->getElementOffset(constant->getZExtValue()));
      continue;
    }
    const auto stride = static_cast<std::int64_t>(at.getSequentialElementStride(layout));
    if (constant != nullptr) {
      result.constant += stride * constant->getSExtValue();
    } else if (outer != nullptr && outer->isArrayTy() && outer->getArrayNumElements() - 1 < most_alternatives) {
      result.choices.push_back({at.getOperand(), stride, static_cast<std::int64_t>(outer->getArrayNumElements())});
    } else {
      return std::nullopt;
    }
  }
  return result;
}

leading_part leading_offset(const llvm::GetElementPtrInst& step) {
  const llvm::SmallVector<llvm::Value*> constants(step.idx_begin(),
                                                  llvm::find_if_not(step.indices(), llvm::IsaPred<llvm::ConstantInt>));
  if (constants.empty()) return {0, 0};
  const llvm::DataLayout& layout = step.getDataLayout();
  llvm::Type* reached = llvm::GetElementPtrInst::getIndexedType(step.getSourceElementType(), constants);
  return {layout.getIndexedOffsetInType(step.getSourceElementType(), constants),
          static_cast<std::int64_t>(layout.getTypeAllocSize(reached))};
}

llvm::Value* choose(llvm::IRBuilder<>& builder, std::int64_t offset, llvm::ArrayRef<choice> choices,
                    llvm::function_ref<llvm::Value*(std::int64_t)> value_at) {
  if (choices.empty()) return value_at(offset);
  const auto [index, stride, count] = choices.front();
  llvm::Value* value = choose(builder, offset, choices.drop_front(), value_at);
  for (std::int64_t k = 1; k < count; ++k) {
    llvm::Value* other = choose(builder, offset + k * stride, choices.drop_front(), value_at);
    value =
        builder.CreateSelect(builder.CreateICmpEQ(index, llvm::ConstantInt::get(index->getType(), k)), other, value);
  }
  return value;
}

}  // namespace ferry::compiler
