#include "compiler/stdlib/x86_intrinsics.hpp"

#include <llvm/ADT/StringSwitch.h>
#include <llvm/IR/IRBuilder.h>

#include <array>
#include <cmath>

#include "compiler/ir/instructions.hpp"

namespace ferry::compiler {
namespace {

unsigned lane_count(const llvm::Value* vector) {
  return llvm::cast<llvm::FixedVectorType>(vector->getType())->getNumElements();
}

/// Writes one call lane by lane.
class x86_call {
 public:
  /// `name` is the intrinsic's without its instruction set, such as `round.ss`.
  x86_call(llvm::CallBase& call, llvm::StringRef name) : call_(call), name_(name), ir_(&call) {}

  llvm::Value* expand() {
    if (name_.starts_with("cvt")) return convert();
    if (name_.starts_with("round.")) return round();
    if (name_.starts_with("min.") || name_.starts_with("max.")) return extreme();
    if (name_.starts_with("comi") || name_.starts_with("ucomi")) return compare_to_integer();
    if (name_.starts_with("cmp.")) return compare_to_mask();
    if (name_.starts_with("pack")) return pack();
    return nullptr;
  }

 private:
  using lane_maker = llvm::function_ref<llvm::Value*(unsigned)>;

  llvm::Value* lane(unsigned argument, unsigned k) {
    return ir_.CreateExtractElement(call_.getArgOperand(argument), k);
  }

  unsigned immediate() const {
    return llvm::cast<llvm::ConstantInt>(call_.getArgOperand(call_.arg_size() - 1))->getZExtValue();
  }

  bool is_scalar() const { return name_.ends_with("ss") || name_.ends_with("sd"); }

  /// A scalar form keeps the other lanes of its first argument. Any other has zeros after the first `count`.
  llvm::Value* fill(unsigned count, lane_maker make) {
    llvm::Value* result = is_scalar() ? call_.getArgOperand(0) : llvm::Constant::getNullValue(call_.getType());
    for (unsigned k = 0; k < (is_scalar() ? 1 : count); ++k) result = ir_.CreateInsertElement(result, make(k), k);
    return result;
  }
  llvm::Value* fill(lane_maker make) { return fill(lane_count(call_.getArgOperand(0)), make); }

  /// What does not fit, or is a NaN, becomes the most negative integer.
  llvm::Value* to_integer(llvm::Value* real) {
    llvm::Type* integer = call_.getType()->getScalarType();
    llvm::Value* whole =
        ir_.CreateUnaryIntrinsic(name_.starts_with("cvtt") ? llvm::Intrinsic::trunc : llvm::Intrinsic::rint, real);
    const double limit = std::ldexp(1.0, static_cast<int>(integer->getIntegerBitWidth()) - 1);
    llvm::Value* fits = ir_.CreateFCmpOLT(ir_.CreateUnaryIntrinsic(llvm::Intrinsic::fabs, whole),
                                          llvm::ConstantFP::get(real->getType(), limit));
    return ir_.CreateFPToSI(ir_.CreateSelect(fits, whole, llvm::ConstantFP::get(real->getType(), -limit)), integer);
  }

  llvm::Value* convert() {
    if (name_.contains("2si")) return to_integer(lane(0, 0));
    if (name_.contains("2dq")) return fill([&](unsigned k) { return to_integer(lane(0, k)); });
    if (name_.contains("pi")) return nullptr;  // These use MMX's registers.
    return fill([&](unsigned k) { return ir_.CreateFPTrunc(lane(is_scalar() ? 1 : 0, k), ir_.getFloatTy()); });
  }

  llvm::Value* round() {
    constexpr std::array modes{llvm::Intrinsic::rint, llvm::Intrinsic::floor, llvm::Intrinsic::ceil,
                               llvm::Intrinsic::trunc};
    constexpr unsigned current_direction = 4;
    const llvm::Intrinsic::ID mode = modes[(immediate() & current_direction) != 0 ? 0 : immediate() % 4];
    return fill([&](unsigned k) { return ir_.CreateUnaryIntrinsic(mode, lane(is_scalar() ? 1 : 0, k)); });
  }

  /// Unlike fmin and fmax, these give the second argument if either is a NaN, or if both are zeros.
  llvm::Value* extreme() {
    const auto first_wins = name_.starts_with("min") ? llvm::CmpInst::FCMP_OLT : llvm::CmpInst::FCMP_OGT;
    return fill([&](unsigned k) {
      llvm::Value* first = lane(0, k);
      llvm::Value* second = lane(1, k);
      return ir_.CreateSelect(ir_.CreateFCmp(first_wins, first, second), first, second);
    });
  }

  llvm::Value* compare_to_integer() {
    const auto test = llvm::StringSwitch<llvm::CmpInst::Predicate>(name_.split("comi").second.split('.').first)
                          .Case("eq", llvm::CmpInst::FCMP_OEQ)
                          .Case("lt", llvm::CmpInst::FCMP_OLT)
                          .Case("le", llvm::CmpInst::FCMP_OLE)
                          .Case("gt", llvm::CmpInst::FCMP_OGT)
                          .Case("ge", llvm::CmpInst::FCMP_OGE)
                          .Default(llvm::CmpInst::FCMP_UNE);
    llvm::Value* first = lane(0, 0);
    return ir_.CreateZExt(ir_.CreateFCmp(test, first, lane(1, 0)), call_.getType());
  }

  /// The immediate's fifth bit only says whether a NaN raises an exception.
  llvm::Value* compare_to_mask() {
    using enum llvm::CmpInst::Predicate;
    constexpr std::array tests{FCMP_OEQ, FCMP_OLT, FCMP_OLE, FCMP_UNO,   FCMP_UNE, FCMP_UGE, FCMP_UGT, FCMP_ORD,
                               FCMP_UEQ, FCMP_ULT, FCMP_ULE, FCMP_FALSE, FCMP_ONE, FCMP_OGE, FCMP_OGT, FCMP_TRUE};
    return fill([&](unsigned k) {
      llvm::Value* first = lane(0, k);
      llvm::Value* holds = ir_.CreateFCmp(tests[immediate() % tests.size()], first, lane(1, k));
      return ir_.CreateBitCast(ir_.CreateSExt(holds, ir_.getIntNTy(bits_of(first))), first->getType());
    });
  }

  /// The signed lanes of both arguments, each clamped to half its width.
  llvm::Value* pack() {
    const unsigned half = lane_count(call_.getArgOperand(0));
    const std::int64_t range = std::int64_t{1} << bits_of(&call_);
    const std::int64_t least = name_.starts_with("packus") ? 0 : -range / 2;
    return fill(2 * half, [&](unsigned k) {
      llvm::Value* wide = lane(k / half, k % half);
      const auto bound = [&](std::int64_t number) { return llvm::ConstantInt::getSigned(wide->getType(), number); };
      wide = ir_.CreateBinaryIntrinsic(llvm::Intrinsic::smax, wide, bound(least));
      wide = ir_.CreateBinaryIntrinsic(llvm::Intrinsic::smin, wide, bound(least + range - 1));
      return ir_.CreateTrunc(wide, call_.getType()->getScalarType());
    });
  }

  llvm::CallBase& call_;
  llvm::StringRef name_;
  llvm::IRBuilder<> ir_;
};

}  // namespace

llvm::Value* portable_form_of_x86(llvm::CallBase& call) {
  llvm::StringRef name = call.getCalledOperand()->getName();
  if (!name.consume_front("llvm.x86.")) return nullptr;
  const auto [set, own_name] = name.split('.');
  if (!llvm::is_contained({"sse", "sse2", "sse41", "avx"}, set)) return nullptr;
  return x86_call(call, own_name).expand();
}

}  // namespace ferry::compiler
