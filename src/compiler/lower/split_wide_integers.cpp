#include "compiler/lower/split_wide_integers.hpp"

#include <llvm/ADT/PostOrderIterator.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/Transforms/Utils/IntegerDivision.h>
#include <llvm/Transforms/Utils/Local.h>

#include "compiler/ir/instructions.hpp"
#include "compiler/ir/loop_code.hpp"
#include "compiler/ir/refusal.hpp"

namespace ferry::compiler {
namespace {

using llvm::Instruction;
using llvm::Value;

constexpr unsigned word_bits = 64;

bool is_wide(const Value* value) {
  return value->getType()->isIntegerTy() && value->getType()->getIntegerBitWidth() > word_bits;
}

/// Bits above the integer's own width are zero.
struct words {
  Value* low = nullptr;
  Value* high = nullptr;
};

class splitter {
 public:
  explicit splitter(llvm::Function& function) : function_(function), ir_(function.getContext()) {}

  void run() {
    std::vector<Instruction*> wide;
    for (llvm::BasicBlock* block : llvm::ReversePostOrderTraversal<llvm::Function*>(&function_)) {
      for (Instruction& at : *block) {
        if (is_wide(&at) || llvm::any_of(at.operands(), is_wide)) wide.push_back(&at);
      }
    }
    for (Instruction* at : wide) {
      ir_.SetInsertPoint(at);
      if (!is_wide(at)) {
        at->replaceAllUsesWith(narrow_result(*at));
        continue;
      }
      const unsigned bits = at->getType()->getIntegerBitWidth();
      if (bits > 2 * word_bits) refuse(*at);
      words value = wide_result(*at);
      if (!llvm::isa<llvm::PHINode>(at)) value.high = ir_.CreateAnd(value.high, ~0ULL >> (2 * word_bits - bits));
      split_[at] = value;
    }
    for (Instruction* at : wide) {
      if (auto* phi = llvm::dyn_cast<llvm::PHINode>(at)) connect(*phi);
    }
    for (Instruction* at : wide) replace(*at, llvm::PoisonValue::get(at->getType()));
  }

 private:
  [[noreturn]] static void refuse(const Instruction& at) {
    throw refusal(at, "a device has only integer arithmetic on 128-bit values; convert to 64 bits first");
  }

  words of(Value* value) {
    if (const auto* constant = llvm::dyn_cast<llvm::ConstantInt>(value)) {
      const llvm::APInt all = constant->getValue().zext(2 * word_bits);
      return {ir_.getInt(all.trunc(word_bits)), ir_.getInt(all.extractBits(word_bits, word_bits))};
    }
    return llvm::isa<llvm::UndefValue>(value) ? words{zero(), zero()} : split_.at(value);
  }
  words signed_of(Value* value) {
    const unsigned spare = 2 * word_bits - value->getType()->getIntegerBitWidth();
    const words parts = of(value);
    return {parts.low, ir_.CreateAShr(ir_.CreateShl(parts.high, spare), spare)};
  }
  Value* zero() { return ir_.getInt64(0); }
  Value* as_word(Value* flag) { return ir_.CreateZExt(flag, ir_.getInt64Ty()); }
  words select(Value* condition, words a, words b) {
    return {ir_.CreateSelect(condition, a.low, b.low), ir_.CreateSelect(condition, a.high, b.high)};
  }

  void connect(llvm::PHINode& phi) {
    const words merged = split_.at(&phi);
    for (const llvm::Use& in : phi.incoming_values()) {
      llvm::cast<llvm::PHINode>(merged.low)->addIncoming(of(in).low, phi.getIncomingBlock(in));
      llvm::cast<llvm::PHINode>(merged.high)->addIncoming(of(in).high, phi.getIncomingBlock(in));
    }
  }

  Value* narrow_result(Instruction& at) {
    if (llvm::isa<llvm::TruncInst>(at)) return ir_.CreateTrunc(of(at.getOperand(0)).low, at.getType());
    const auto* compare = llvm::dyn_cast<llvm::ICmpInst>(&at);
    if (compare == nullptr) refuse(at);
    const words a = compare->isSigned() ? signed_of(at.getOperand(0)) : of(at.getOperand(0));
    const words b = compare->isSigned() ? signed_of(at.getOperand(1)) : of(at.getOperand(1));
    Value* by_low = ir_.CreateICmp(compare->getUnsignedPredicate(), a.low, b.low);
    Value* by_high = ir_.CreateICmp(compare->getPredicate(), a.high, b.high);
    return ir_.CreateSelect(ir_.CreateICmpEQ(a.high, b.high), by_low, by_high);
  }

  words wide_result(Instruction& at) {
    if (llvm::isa<llvm::PHINode>(at)) return {ir_.CreatePHI(ir_.getInt64Ty(), 2), ir_.CreatePHI(ir_.getInt64Ty(), 2)};
    Value* first = at.getOperand(0);
    switch (at.getOpcode()) {
      case Instruction::Trunc:
      case Instruction::Freeze: return of(first);
      case Instruction::ZExt: return is_wide(first) ? of(first) : words{as_word(first), zero()};
      case Instruction::SExt: {
        if (is_wide(first)) return signed_of(first);
        Value* low = ir_.CreateSExt(first, ir_.getInt64Ty());
        return {low, ir_.CreateAShr(low, word_bits - 1)};
      }
      case Instruction::Select: return select(first, of(at.getOperand(1)), of(at.getOperand(2)));
      case Instruction::Shl:
      case Instruction::LShr:
      case Instruction::AShr: return shift(at);
      case Instruction::Call: return count_bits(llvm::cast<llvm::CallInst>(at));
      default: return arithmetic(at);
    }
  }

  words arithmetic(Instruction& at) {
    const auto* binary = llvm::dyn_cast<llvm::BinaryOperator>(&at);
    if (binary == nullptr) refuse(at);
    const Instruction::BinaryOps op = binary->getOpcode();
    const words a = of(at.getOperand(0));
    const words b = of(at.getOperand(1));
    Value* low = ir_.CreateBinOp(op, a.low, b.low);
    if (op == Instruction::Mul) {
      auto* type = llvm::FunctionType::get(low->getType(), {low->getType(), low->getType()}, false);
      Value* high = ir_.CreateCall(declare_pure(*at.getModule(), multiply_high_function, type), {a.low, b.low});
      high = ir_.CreateAdd(high, ir_.CreateMul(a.low, b.high));
      return {low, ir_.CreateAdd(high, ir_.CreateMul(a.high, b.low))};
    }
    Value* high = ir_.CreateBinOp(op, a.high, b.high);
    if (op == Instruction::Add) return {low, ir_.CreateAdd(high, as_word(ir_.CreateICmpULT(low, a.low)))};
    if (op == Instruction::Sub) return {low, ir_.CreateSub(high, as_word(ir_.CreateICmpULT(a.low, b.low)))};
    return {low, high};
  }

  words shift(Instruction& at) {
    const bool keeps_sign = at.getOpcode() == Instruction::AShr;
    const words value = keeps_sign ? signed_of(at.getOperand(0)) : of(at.getOperand(0));
    Value* amount = of(at.getOperand(1)).low;
    Value* within_word = ir_.CreateICmpULT(amount, ir_.getInt64(word_bits));
    Value* part = ir_.CreateAnd(amount, word_bits - 1);
    Value* rest = ir_.CreateXor(part, word_bits - 1);
    if (at.getOpcode() == Instruction::Shl) {
      Value* low = ir_.CreateShl(value.low, part);
      Value* carried = ir_.CreateLShr(ir_.CreateLShr(value.low, 1), rest);
      return select(within_word, {low, ir_.CreateOr(ir_.CreateShl(value.high, part), carried)}, {zero(), low});
    }
    Value* high = keeps_sign ? ir_.CreateAShr(value.high, part) : ir_.CreateLShr(value.high, part);
    Value* fill = keeps_sign ? ir_.CreateAShr(value.high, word_bits - 1) : zero();
    Value* carried = ir_.CreateShl(ir_.CreateShl(value.high, 1), rest);
    return select(within_word, {ir_.CreateOr(ir_.CreateLShr(value.low, part), carried), high}, {high, fill});
  }

  words count_bits(llvm::CallInst& call) {
    const llvm::Intrinsic::ID id = call.getIntrinsicID();
    if (id != llvm::Intrinsic::ctpop && id != llvm::Intrinsic::ctlz) refuse(call);
    const auto count = [&](Value* word) -> Value* {
      if (id == llvm::Intrinsic::ctpop) return ir_.CreateUnaryIntrinsic(id, word);
      return ir_.CreateBinaryIntrinsic(id, word, ir_.getFalse());
    };
    const words value = of(call.getArgOperand(0));
    Value* in_high = count(value.high);
    Value* in_both = ir_.CreateAdd(in_high, count(value.low));
    if (id == llvm::Intrinsic::ctpop) return {in_both, zero()};
    Value* zeros = ir_.CreateSelect(ir_.CreateIsNull(value.high), in_both, in_high);
    return {ir_.CreateSub(zeros, ir_.getInt64(2 * word_bits - call.getType()->getIntegerBitWidth())), zero()};
  }

  llvm::Function& function_;
  llvm::IRBuilder<> ir_;
  llvm::DenseMap<Value*, words> split_;
};

}  // namespace

void split_wide_integers(llvm::Function& function) {
  for (llvm::BinaryOperator* at : all_of_kind<llvm::BinaryOperator>(function)) {
    if (!is_wide(at) || !at->isIntDivRem()) continue;
    if (at->getOpcode() == Instruction::UDiv || at->getOpcode() == Instruction::SDiv) {
      llvm::expandDivision(at);
    } else {
      llvm::expandRemainder(at);
    }
  }
  llvm::removeUnreachableBlocks(function);
  splitter(function).run();
}

}  // namespace ferry::compiler
