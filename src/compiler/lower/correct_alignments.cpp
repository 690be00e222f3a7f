#include "compiler/lower/correct_alignments.hpp"

#include <llvm/ADT/PostOrderIterator.h>
#include <llvm/ADT/SetVector.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/CFG.h>
#include <llvm/IR/GetElementPtrTypeIterator.h>
#include <llvm/Support/KnownBits.h>

#include <bit>

#include "compiler/ir/instructions.hpp"
#include "compiler/lower/points_to.hpp"

namespace ferry::compiler {
namespace {

/// Bit k says that a pointer may lie k bytes past a multiple of 16 from its origin, which is taken to be aligned.
using remainders = std::uint16_t;
constexpr int modulus = 16;

remainders moved(remainders from, std::uint64_t bytes) { return std::rotl(from, static_cast<int>(bytes % modulus)); }

/// The optimiser turns a choice of members into a choice of offsets. Bits that are not known, as of a row's pitch, are
/// taken to be clear.
remainders after_bytes(remainders from, llvm::Value* bytes, const llvm::DataLayout& layout) {
  remainders found = 0;
  llvm::SmallSetVector<llvm::Value*, 8> choices;
  choices.insert(bytes);
  for (std::size_t next = 0; next < choices.size(); ++next) {
    if (auto* phi = llvm::dyn_cast<llvm::PHINode>(choices[next])) {
      choices.insert(phi->op_begin(), phi->op_end());
    } else if (auto* select = llvm::dyn_cast<llvm::SelectInst>(choices[next])) {
      choices.insert(select->op_begin() + 1, select->op_end());
    } else {
      found |= moved(from, llvm::computeKnownBits(choices[next], layout).One.getZExtValue());
    }
  }
  return found;
}

remainders after(remainders found, const llvm::GEPOperator& step, const llvm::DataLayout& layout) {
  for (auto at = llvm::gep_type_begin(step); at != llvm::gep_type_end(step); ++at) {
    const auto* index = llvm::dyn_cast<llvm::ConstantInt>(at.getOperand());
    if (llvm::StructType* record = at.getStructTypeOrNull()) {
      found = moved(found, layout.getStructLayout(record)->getElementOffset(index->getZExtValue()));
    } else if (index != nullptr) {
      found = moved(found, at.getSequentialElementStride(layout) * index->getSExtValue());
    } else if (at.getIndexedType()->isAggregateType()) {
      for (int k = 1; k < modulus; ++k) found |= moved(found, at.getSequentialElementStride(layout));
    } else if (at.getIndexedType()->isIntegerTy(8) && at.getOperand()->getType()->isIntegerTy(64)) {
      found = after_bytes(found, at.getOperand(), layout);
    }
  }
  return found;
}

class remainder_analysis {
 public:
  remainder_analysis(const loop_code& loop, llvm::Function& function) : loop_(loop), layout_(function.getDataLayout()) {
    const llvm::ReversePostOrderTraversal<llvm::Function*> order(&function);
    for (bool changed = true; changed;) {
      changed = false;
      for (llvm::BasicBlock* block : order) {
        for (llvm::Instruction& at : *block) changed |= visit(at);
      }
    }
  }

  llvm::Align alignment_of(llvm::Value* pointer) const {
    unsigned bits = modulus;
    for (int k = 0; k < modulus; ++k) bits |= (of(pointer) >> k & 1) * k;
    return llvm::Align(1U << std::countr_zero(bits));
  }

 private:
  remainders of(llvm::Value* pointer) const {
    if (llvm::isa<llvm::Instruction>(pointer)) return found_.lookup(pointer);
    const auto* step = llvm::dyn_cast<llvm::GEPOperator>(pointer);
    return step != nullptr ? after(of(step->getOperand(0)), *step, layout_) : 1;
  }

  /// One pointer into a string must not cast doubt on all that are loaded, or their updates could not be atomic.
  remainders of_kept(llvm::Instruction& pointer) {
    constexpr remainders multiples_of_eight = 1 | 1 << 8;
    if ((kept_ & ~multiples_of_eight) == 0) return kept_;
    if (!targets_) targets_.emplace(loop_, *pointer.getFunction());
    remainders possible = 1;
    for (const auto& [base, offsets] : targets_->of(&pointer).bases) {
      for (int k = 0; k < modulus; ++k) possible |= moved(1, offsets.phase + k * offsets.stride);
    }
    return kept_ & possible;
  }

  static bool add(remainders& known, remainders more) {
    const remainders before = known;
    known |= more;
    return known != before;
  }

  bool visit(llvm::Instruction& at) {
    if (llvm::isa<llvm::StoreInst, llvm::PtrToIntInst>(at)) {
      return at.getOperand(0)->getType()->isPointerTy() && add(kept_, of(at.getOperand(0)));
    }
    if (!at.getType()->isPointerTy()) return false;
    remainders result = 0;
    if (const auto* step = llvm::dyn_cast<llvm::GEPOperator>(&at)) {
      result = after(of(at.getOperand(0)), *step, layout_);
    } else if (llvm::isa<llvm::PHINode, llvm::SelectInst, llvm::FreezeInst>(at)) {
      for (llvm::Value* operand : at.operands()) result |= operand->getType()->isPointerTy() ? of(operand) : 0;
    } else {
      result = llvm::isa<llvm::LoadInst, llvm::IntToPtrInst>(at) ? of_kept(at) : 1;
    }
    return add(found_[&at], result);
  }

  const loop_code& loop_;
  const llvm::DataLayout& layout_;
  std::optional<points_to> targets_;
  llvm::DenseMap<llvm::Value*, remainders> found_;
  remainders kept_ = 1;  ///< of all pointers that pass through memory or integers
};

}  // namespace

void correct_alignments(loop_code& loop, llvm::Function& function) {
  const remainder_analysis pointers(loop, function);
  const auto correct = [&](auto* access) {
    if (access->isAtomic()) return;
    access->setAlignment(std::min(access->getAlign(), pointers.alignment_of(access->getPointerOperand())));
  };
  llvm::for_each(all_of_kind<llvm::LoadInst>(function), correct);
  llvm::for_each(all_of_kind<llvm::StoreInst>(function), correct);
}

}  // namespace ferry::compiler
