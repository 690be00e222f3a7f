#include "compiler/lower/split_aggregates.hpp"

#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/IntrinsicInst.h>

#include <map>

#include "compiler/ir/instructions.hpp"

namespace ferry::compiler {
namespace {

unsigned member_count(const llvm::Type& aggregate) {
  return aggregate.isStructTy() ? aggregate.getStructNumElements() : aggregate.getArrayNumElements();
}

std::pair<llvm::Value*, llvm::Align> member_address(llvm::IRBuilder<>& builder, const memory_access& whole,
                                                    unsigned member) {
  const std::int64_t offset =
      whole.at->getDataLayout().getIndexedOffsetInType(whole.type, {builder.getInt32(0), builder.getInt32(member)});
  return {builder.CreatePtrAdd(whole.pointer(), builder.getInt64(offset)),
          llvm::commonAlignment(llvm::getLoadStoreAlignment(whole.at), offset)};
}

/// Finds or makes the value of one member of a struct or array in a register.
class members {
 public:
  llvm::Value* of(llvm::Value* whole, llvm::ArrayRef<unsigned> path) {
    return path.empty() ? whole : of(of(whole, path.front()), path.drop_front());
  }

  llvm::Value* of(llvm::Value* whole, unsigned member) {
    if (auto* constant = llvm::dyn_cast<llvm::Constant>(whole)) return constant->getAggregateElement(member);
    if (const auto known = made_.find({whole, member}); known != made_.end()) return known->second;
    llvm::Value* value = make(*llvm::cast<llvm::Instruction>(whole), member);
    return made_[{whole, member}] = value;
  }

 private:
  llvm::Value* make(llvm::Instruction& whole, unsigned member) {
    llvm::IRBuilder<> builder(&whole);
    llvm::Type* type = llvm::ExtractValueInst::getIndexedType(whole.getType(), member);
    if (auto* insert = llvm::dyn_cast<llvm::InsertValueInst>(&whole)) {
      const llvm::ArrayRef<unsigned> path = insert->getIndices();
      if (path.front() != member) return of(insert->getAggregateOperand(), member);
      if (path.size() == 1) return insert->getInsertedValueOperand();
      return builder.CreateInsertValue(of(insert->getAggregateOperand(), member), insert->getInsertedValueOperand(),
                                       path.drop_front());
    }
    if (auto* extract = llvm::dyn_cast<llvm::ExtractValueInst>(&whole)) {
      return of(of(extract->getAggregateOperand(), extract->getIndices()), member);
    }
    if (auto* phi = llvm::dyn_cast<llvm::PHINode>(&whole)) {
      llvm::PHINode* merged = builder.CreatePHI(type, phi->getNumIncomingValues());
      made_[{phi, member}] = merged;
      for (const llvm::Use& in : phi->incoming_values()) merged->addIncoming(of(in, member), phi->getIncomingBlock(in));
      return merged;
    }
    if (auto* select = llvm::dyn_cast<llvm::SelectInst>(&whole)) {
      llvm::Value* if_true = of(select->getTrueValue(), member);
      return builder.CreateSelect(select->getCondition(), if_true, of(select->getFalseValue(), member));
    }
    if (llvm::isa<llvm::FreezeInst>(whole)) return builder.CreateFreeze(of(whole.getOperand(0), member));
    if (llvm::isa<llvm::LoadInst>(whole)) {
      const auto [pointer, aligned] = member_address(builder, {&whole, 0, whole.getType(), nullptr}, member);
      return builder.CreateAlignedLoad(type, pointer, aligned);
    }
    builder.SetInsertPoint(whole.getNextNode());  // an intrinsic or a compare-and-swap, which later steps take apart
    return builder.CreateExtractValue(&whole, member);
  }

  std::map<std::pair<llvm::Value*, unsigned>, llvm::WeakTrackingVH> made_;
};

void split_store(members& parts, llvm::StoreInst& store) {
  llvm::Value* whole = store.getValueOperand();
  if (!whole->getType()->isAggregateType()) return;
  llvm::IRBuilder<> builder(&store);
  for (unsigned member = 0; member < member_count(*whole->getType()); ++member) {
    const auto [pointer, aligned] = member_address(builder, {&store, 1, whole->getType(), whole}, member);
    split_store(parts, *builder.CreateAlignedStore(parts.of(whole, member), pointer, aligned));
  }
  store.eraseFromParent();
}

/// LLVM's scalarizer leaves casts between a vector and a scalar.
void split_cast(llvm::BitCastInst& cast) {
  auto* from = llvm::dyn_cast<llvm::FixedVectorType>(cast.getSrcTy());
  auto* to = llvm::dyn_cast<llvm::FixedVectorType>(cast.getDestTy());
  if ((from == nullptr) == (to == nullptr)) return;
  llvm::IRBuilder<> builder(&cast);
  const llvm::FixedVectorType& vector = from != nullptr ? *from : *to;
  const std::uint64_t lane_bits = vector.getScalarSizeInBits();
  llvm::IntegerType* lane = builder.getIntNTy(lane_bits);
  llvm::IntegerType* whole = builder.getIntNTy(lane_bits * vector.getNumElements());
  llvm::Value* result = from != nullptr ? llvm::Constant::getNullValue(whole) : llvm::PoisonValue::get(to);
  for (std::uint64_t k = 0; k < vector.getNumElements(); ++k) {
    if (from != nullptr) {
      llvm::Value* bits = builder.CreateBitCast(builder.CreateExtractElement(cast.getOperand(0), k), lane);
      result = builder.CreateOr(result, builder.CreateShl(builder.CreateZExt(bits, whole), k * lane_bits));
    } else {
      llvm::Value* bits = builder.CreateLShr(builder.CreateBitCast(cast.getOperand(0), whole), k * lane_bits);
      result = builder.CreateInsertElement(
          result, builder.CreateBitCast(builder.CreateTrunc(bits, lane), to->getElementType()), k);
    }
  }
  replace(cast, builder.CreateBitCast(result, cast.getDestTy()));
}

bool is_opaque_pair(const llvm::Value* value) { return llvm::isa<llvm::CallInst, llvm::AtomicCmpXchgInst>(value); }

}  // namespace

void split_aggregates(llvm::Function& function, optimizer& passes) {
  members parts;
  for (llvm::StoreInst* store : all_of_kind<llvm::StoreInst>(function)) split_store(parts, *store);
  for (llvm::ExtractValueInst* extract : all_of_kind<llvm::ExtractValueInst>(function)) {
    if (extract->getType()->isAggregateType() || is_opaque_pair(extract->getAggregateOperand())) continue;
    replace(*extract, parts.of(extract->getAggregateOperand(), extract->getIndices()));
  }
  for (llvm::Instruction* at : all_of_kind<llvm::Instruction>(function)) {
    if (at->getType()->isAggregateType() && !is_opaque_pair(at)) replace(*at, llvm::PoisonValue::get(at->getType()));
  }

  // Twice: of a cast between vectors with lanes of different widths, the scalarizer makes such casts itself.
  for (int round = 0; round < 2; ++round) {
    for (llvm::BitCastInst* cast : all_of_kind<llvm::BitCastInst>(function)) split_cast(*cast);
    passes.scalarize_vectors(function);
  }
}

}  // namespace ferry::compiler
