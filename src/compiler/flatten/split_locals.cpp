#include "compiler/flatten/split_locals.hpp"

#include <llvm/IR/IntrinsicInst.h>

#include <set>

#include "compiler/flatten/recursion.hpp"
#include "compiler/ir/choices.hpp"
#include "compiler/ir/instructions.hpp"
#include "compiler/ir/layout.hpp"

namespace ferry::compiler {
namespace {

bool choose_among_pointers(llvm::LoadInst& load) {
  if (!load.getType()->isPointerTy() || is_in_frames(*load.getPointerOperand())) return false;
  const llvm::DataLayout& layout = load.getDataLayout();
  llvm::APInt offset(64, 0);
  auto* step = llvm::dyn_cast<llvm::GetElementPtrInst>(
      load.getPointerOperand()->stripAndAccumulateConstantOffsets(layout, offset, true));
  const auto parts = step != nullptr ? split(*step) : std::nullopt;
  if (!parts) return false;
  llvm::Value* local = step->getPointerOperand()->stripAndAccumulateConstantOffsets(layout, offset, true);
  if (!llvm::isa<llvm::AllocaInst>(local)) return false;

  llvm::IRBuilder<> builder(&load);
  replace(load, choose(builder, offset.getSExtValue() + parts->constant, parts->choices, [&](std::int64_t chosen) {
            return builder.CreateAlignedLoad(load.getType(), builder.CreatePtrAdd(local, builder.getInt64(chosen)),
                                             load.getAlign());
          }));
  return true;
}

/// The outermost array that holds the offset.
std::optional<byte_range> array_in(llvm::Type* object, std::int64_t offset, const llvm::DataLayout& layout) {
  for (std::int64_t begin = 0; offset >= begin;) {
    const auto size = static_cast<std::int64_t>(layout.getTypeAllocSize(object));
    auto* record = llvm::dyn_cast<llvm::StructType>(object);
    if (offset >= begin + size || (record == nullptr && !object->isArrayTy())) break;
    if (record == nullptr) return byte_range{begin, begin + size};
    const llvm::StructLayout& fields = *layout.getStructLayout(record);
    const unsigned field = fields.getElementContainingOffset(offset - begin);
    begin += static_cast<std::int64_t>(fields.getElementOffset(field));
    object = record->getElementType(field);
  }
  return std::nullopt;
}

/// Moves all but the indexed arrays of one local object to a twin, which SROA can then take apart.
class local_object {
 public:
  explicit local_object(llvm::AllocaInst& local) : local_(local), layout_(local.getDataLayout()) {}

  bool split() {
    if (!survey(local_, 0) || arrays_.empty()) return false;
    const auto is_outside = [&](const fixed_use& each) { return !overlaps_array(each.bytes); };
    const auto straddles = [&](const fixed_use& each) {
      return !is_outside(each) && !is_inside_array(each.bytes) && !llvm::isa<llvm::MemIntrinsic>(each.use->getUser());
    };
    if (llvm::none_of(uses_, is_outside) || llvm::any_of(uses_, straddles)) return false;

    llvm::Instruction* twin = local_.clone();
    twin->insertAfter(&local_);
    for (const auto& [use, bytes] : uses_) {
      if (is_inside_array(bytes)) continue;
      auto* user = llvm::cast<llvm::Instruction>(use->getUser());
      if (overlaps_array(bytes)) repeat_for_arrays(*llvm::cast<llvm::MemIntrinsic>(user), bytes);
      use->set(
          llvm::IRBuilder<>(user).CreateConstGEP1_64(llvm::Type::getInt8Ty(user->getContext()), twin, bytes.begin));
    }
    return true;
  }

 private:
  struct fixed_use {
    llvm::Use* use;
    byte_range bytes;
  };

  bool overlaps_array(byte_range bytes) const {
    return llvm::any_of(arrays_, [&](const byte_range& array) { return array.overlaps(bytes); });
  }
  bool is_inside_array(byte_range bytes) const {
    return llvm::any_of(arrays_,
                        [&](const byte_range& array) { return array.begin <= bytes.begin && bytes.end <= array.end; });
  }

  /// False if some use might reach any part of the object.
  bool survey(llvm::Value& pointer, std::int64_t offset) {
    return llvm::all_of(pointer.uses(), [&](llvm::Use& use) {
      auto& user = *llvm::cast<llvm::Instruction>(use.getUser());
      if (auto* step = llvm::dyn_cast<llvm::GetElementPtrInst>(&user)) {
        const auto [constant, size] = leading_offset(*step);
        if (step->hasAllConstantIndices()) return survey(*step, offset + constant);
        // Of a union's members, the object's type shows only one, which may be the shorter.
        const auto array = array_in(local_.getAllocatedType(), offset + constant, layout_);
        if (!array || size == 0 || offset + constant + size > array->end) return false;
        arrays_.insert(*array);
        return true;
      }
      if (auto* block = llvm::dyn_cast<llvm::MemIntrinsic>(&user)) {
        const auto* length = llvm::dyn_cast<llvm::ConstantInt>(block->getLength());
        if (length == nullptr || llvm::isa<llvm::MemMoveInst>(block) || !blocks_.insert(block).second) return false;
        uses_.push_back({&use, {offset, offset + length->getSExtValue()}});
        return true;
      }
      const auto access = as_access(user);
      if (!access || use.getOperandNo() != access->pointer_operand) return false;
      uses_.push_back({&use, {offset, offset + access->size()}});
      return true;
    });
  }

  /// Repeats a memset or a memcpy after itself, for the parts that stay in the original.
  void repeat_for_arrays(llvm::MemIntrinsic& block, byte_range bytes) const {
    llvm::IRBuilder<> builder(block.getNextNode());
    builder.SetCurrentDebugLocation(block.getDebugLoc());
    for (const byte_range& array : arrays_) {
      const byte_range part{std::max(array.begin, bytes.begin), std::min(array.end, bytes.end)};
      if (part.empty()) continue;
      const std::int64_t skipped = part.begin - bytes.begin;
      auto* again = llvm::cast<llvm::MemIntrinsic>(block.clone());
      again->setLength(llvm::ConstantInt::get(block.getLength()->getType(), part.size()));
      again->setDest(builder.CreatePtrAdd(block.getRawDest(), builder.getInt64(skipped)));
      again->setDestAlignment(llvm::commonAlignment(block.getDestAlign().valueOrOne(), skipped));
      if (auto* copy = llvm::dyn_cast<llvm::MemTransferInst>(again)) {
        copy->setSource(builder.CreatePtrAdd(copy->getRawSource(), builder.getInt64(skipped)));
        copy->setSourceAlignment(llvm::commonAlignment(copy->getSourceAlign().valueOrOne(), skipped));
      }
      builder.Insert(again);
    }
  }

  llvm::AllocaInst& local_;
  const llvm::DataLayout& layout_;
  std::set<byte_range> arrays_;
  std::set<const llvm::MemIntrinsic*> blocks_;
  std::vector<fixed_use> uses_;
};

}  // namespace

bool split_locals(llvm::Function& function) {
  bool changed = false;
  for (llvm::LoadInst* load : all_of_kind<llvm::LoadInst>(function)) changed |= choose_among_pointers(*load);
  if (changed) return true;  // the dead indices must go first
  for (llvm::AllocaInst* local : all_of_kind<llvm::AllocaInst>(function)) changed |= local_object(*local).split();
  return changed;
}

}  // namespace ferry::compiler
