#include "compiler/lower/expand_intrinsics.hpp"

#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/Module.h>

#include "compiler/ir/instructions.hpp"

namespace ferry::compiler {
namespace {

using builder_type = llvm::IRBuilder<>;
using llvm::Value;
namespace intrinsic = llvm::Intrinsic;

Value* like(const Value* model, std::uint64_t number) { return llvm::ConstantInt::get(model->getType(), number); }
Value* bit_pattern(builder_type& builder, Value* real) {
  return builder.CreateBitCast(real, builder.getIntNTy(bits_of(real)));
}

struct checked {
  Value* result;
  Value* overflowed;
};

checked compute_checked(builder_type& builder, const llvm::BinaryOpIntrinsic& call) {
  Value* a = call.getLHS();
  Value* b = call.getRHS();
  Value* result = builder.CreateBinOp(call.getBinaryOp(), a, b);
  if (call.getBinaryOp() == llvm::Instruction::Mul) {
    const auto widen = [&](Value* value) {
      return builder.CreateIntCast(value, builder.getIntNTy(2 * bits_of(a)), call.isSigned());
    };
    Value* wide_a = widen(a);
    Value* product = builder.CreateMul(wide_a, widen(b));
    return {result, builder.CreateICmpNE(product, widen(result))};
  }
  const bool adds = call.getBinaryOp() == llvm::Instruction::Add;
  if (!call.isSigned()) return {result, adds ? builder.CreateICmpULT(result, a) : builder.CreateICmpULT(a, b)};
  Value* fell = builder.CreateICmpSLT(result, a);
  return {result, builder.CreateXor(fell, adds ? builder.CreateIsNeg(b) : builder.CreateICmpSGT(b, like(b, 0)))};
}

Value* saturate(builder_type& builder, const llvm::SaturatingInst& call) {
  const auto [result, overflowed] = compute_checked(builder, call);
  const unsigned bits = bits_of(result);
  Value* limit = builder.getInt(call.getBinaryOp() == llvm::Instruction::Add ? llvm::APInt::getAllOnes(bits)
                                                                             : llvm::APInt::getZero(bits));
  if (call.isSigned()) {
    limit = builder.CreateXor(builder.CreateAShr(result, bits - 1), llvm::APInt::getSignedMinValue(bits));
  }
  return builder.CreateSelect(overflowed, limit, result);
}

Value* funnel_shift(builder_type& builder, const llvm::IntrinsicInst& call, bool leftwards) {
  Value* high = call.getArgOperand(0);
  Value* low = call.getArgOperand(1);
  const unsigned bits = bits_of(high);
  Value* amount = builder.CreateURem(call.getArgOperand(2), like(high, bits));
  Value* rest = builder.CreateSub(like(high, bits - 1), amount);  // in two steps, since a full shift is undefined
  Value* upper = leftwards ? builder.CreateShl(high, amount) : builder.CreateShl(builder.CreateShl(high, 1), rest);
  Value* lower = leftwards ? builder.CreateLShr(builder.CreateLShr(low, 1), rest) : builder.CreateLShr(low, amount);
  return builder.CreateOr(upper, lower);
}

Value* reverse(builder_type& builder, Value* value, unsigned unit) {
  const unsigned bits = bits_of(value);
  Value* result = like(value, 0);
  for (unsigned from = 0; from < bits; from += unit) {
    Value* piece = builder.CreateAnd(builder.CreateLShr(value, from), (1U << unit) - 1);
    result = builder.CreateOr(result, builder.CreateShl(piece, bits - unit - from));
  }
  return result;
}

Value* count_trailing_zeros(builder_type& builder, Value* value) {
  Value* below = builder.CreateSub(value, like(value, 1));
  return builder.CreateUnaryIntrinsic(intrinsic::ctpop, builder.CreateAnd(builder.CreateNot(value), below));
}

Value* classify(builder_type& builder, Value* real, std::uint64_t wanted) {
  const llvm::fltSemantics& format = real->getType()->getFltSemantics();
  const llvm::APInt infinity = llvm::APFloat::getInf(format).bitcastToAPInt();
  const llvm::APInt quiet = llvm::APFloat::getQNaN(format).bitcastToAPInt();
  const llvm::APInt normal = llvm::APFloat::getSmallestNormalized(format).bitcastToAPInt();
  const llvm::APInt sign = llvm::APInt::getSignMask(bits_of(real));
  const llvm::APInt zero = llvm::APInt::getZero(bits_of(real));
  struct kind {
    llvm::FPClassTest positive, negative;
    llvm::APInt begin, end;
  };
  const std::array<kind, 6> kinds{{{llvm::fcPosZero, llvm::fcNegZero, zero, zero + 1},
                                   {llvm::fcPosSubnormal, llvm::fcNegSubnormal, zero + 1, normal},
                                   {llvm::fcPosNormal, llvm::fcNegNormal, normal, infinity},
                                   {llvm::fcPosInf, llvm::fcNegInf, infinity, infinity + 1},
                                   {llvm::fcSNan, llvm::fcSNan, infinity + 1, quiet},
                                   {llvm::fcQNan, llvm::fcQNan, quiet, sign}}};
  Value* bits = bit_pattern(builder, real);
  Value* result = builder.getFalse();
  const auto accept = [&](const llvm::APInt& begin, const llvm::APInt& length) {
    Value* inside = builder.CreateICmpULT(builder.CreateSub(bits, builder.getInt(begin)), builder.getInt(length));
    result = builder.CreateOr(result, inside);
  };
  for (const kind& each : kinds) {
    if ((wanted & each.positive) != 0) accept(each.begin, each.end - each.begin);
    if ((wanted & each.negative) != 0) accept(each.begin | sign, each.end - each.begin);
  }
  return result;
}

Value* three_way(builder_type& builder, const llvm::CmpIntrinsic& call) {
  Value* above =
      builder.CreateZExt(builder.CreateICmp(call.getGTPredicate(), call.getLHS(), call.getRHS()), call.getType());
  Value* below =
      builder.CreateZExt(builder.CreateICmp(call.getLTPredicate(), call.getLHS(), call.getRHS()), call.getType());
  return builder.CreateSub(above, below);
}

Value* expand(llvm::IntrinsicInst& call) {
  builder_type builder(&call);
  if (const auto* overflow = llvm::dyn_cast<llvm::WithOverflowInst>(&call)) {
    const auto [result, overflowed] = compute_checked(builder, *overflow);
    for (llvm::User* user : llvm::make_early_inc_range(call.users())) {
      auto* part = llvm::cast<llvm::ExtractValueInst>(user);
      replace(*part, part->getIndices().front() == 0 ? result : overflowed);
    }
    return llvm::PoisonValue::get(call.getType());
  }
  if (const auto* saturating = llvm::dyn_cast<llvm::SaturatingInst>(&call)) return saturate(builder, *saturating);
  if (const auto* comparison = llvm::dyn_cast<llvm::CmpIntrinsic>(&call)) return three_way(builder, *comparison);

  Value* a = call.arg_size() > 0 ? call.getArgOperand(0) : nullptr;
  if (const auto* extreme = llvm::dyn_cast<llvm::MinMaxIntrinsic>(&call); extreme != nullptr && bits_of(&call) > 64) {
    return builder.CreateSelect(builder.CreateICmp(extreme->getPredicate(), a, extreme->getRHS()), a,
                                extreme->getRHS());
  }
  const auto to_integer = [&](intrinsic::ID rounding) {
    return builder.CreateFPToSI(builder.CreateUnaryIntrinsic(rounding, a), call.getType());
  };
  switch (call.getIntrinsicID()) {
    case intrinsic::abs: {
      Value* negated = builder.CreateNeg(a);
      return builder.CreateSelect(builder.CreateIsNeg(a), negated, a);
    }
    case intrinsic::fshl: return funnel_shift(builder, call, true);
    case intrinsic::fshr: return funnel_shift(builder, call, false);
    case intrinsic::bswap: return reverse(builder, a, 8);
    case intrinsic::bitreverse: return reverse(builder, a, 1);
    case intrinsic::cttz: return count_trailing_zeros(builder, a);
    case intrinsic::is_fpclass:
      return classify(builder, a, llvm::cast<llvm::ConstantInt>(call.getArgOperand(1))->getZExtValue());
    case intrinsic::powi:
      return builder.CreateBinaryIntrinsic(intrinsic::pow, a,
                                           builder.CreateSIToFP(call.getArgOperand(1), a->getType()));
    case intrinsic::lround:
    case intrinsic::llround: return to_integer(intrinsic::round);
    case intrinsic::lrint:
    case intrinsic::llrint: return to_integer(intrinsic::rint);
    case intrinsic::ptrmask: {
      Value* address = builder.CreatePtrToInt(a, builder.getInt64Ty());
      return builder.CreatePtrAdd(a, builder.CreateSub(builder.CreateAnd(address, call.getArgOperand(1)), address));
    }
    case intrinsic::arithmetic_fence:
    case intrinsic::launder_invariant_group:
    case intrinsic::strip_invariant_group:
    case intrinsic::ptr_annotation: return a;
    default: return nullptr;
  }
}

}  // namespace

void expand_intrinsics(llvm::Function& function) {
  for (llvm::IntrinsicInst* call : all_of_kind<llvm::IntrinsicInst>(function)) {
    if (Value* value = expand(*call)) {
      replace(*call, value);
    } else if (call->isAssumeLikeIntrinsic() && call->use_empty()) {
      call->eraseFromParent();
    }
  }
}

}  // namespace ferry::compiler
