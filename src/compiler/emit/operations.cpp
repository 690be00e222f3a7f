#include "compiler/emit/operations.hpp"

#include <fmt/format.h>
#include <llvm/IR/IntrinsicInst.h>

#include "compiler/emit/narrow_products.hpp"
#include "compiler/emit/watch_points.hpp"
#include "compiler/ir/markers.hpp"
#include "compiler/ir/math_functions.hpp"
#include "compiler/ir/refusal.hpp"
#include "compiler/ir/updates.hpp"
#include "compiler/lower/check_support.hpp"
#include "compiler/lower/split_wide_integers.hpp"
#include "module/ending.hpp"

namespace ferry::compiler {
namespace {

using llvm::CmpInst;
using llvm::Instruction;

[[noreturn]] void refuse(const Instruction& at) {
  throw unsupported_use(at,
                        "a device has no counterpart of this operation; write it in portable C++, if need be under "
                        "`if (ferry::on_device())`");
}

/// Whether it is on floats, and was built with all of -ffast-math. The host's compiler may then approximate it too.
bool may_approximate(const Instruction& at) { return at.getType()->isFloatTy() && at.isFast(); }

std::string binary(const llvm::BinaryOperator& at, value_names& name) {
  const llvm::Value* a = at.getOperand(0);
  const llvm::Value* b = at.getOperand(1);
  const unsigned opcode = at.getOpcode();
  if (opcode == Instruction::FRem) return fmt::format("fmod({}, {})", name(a), name(b));
  if (opcode == Instruction::FDiv && may_approximate(at))
    return fmt::format("ferry_approximate_divide({}, {})", name(a), name(b));
  // Signed where the source was, so that the device's compiler may also assume that an index does not wrap.
  const bool never_wraps = llvm::isa<llvm::OverflowingBinaryOperator>(at) && opcode != Instruction::Shl &&
                           at.hasNoSignedWrap() && (bits_of(&at) == 32 || bits_of(&at) == 64);
  const bool is_signed =
      never_wraps || llvm::is_contained({Instruction::SDiv, Instruction::SRem, Instruction::AShr}, at.getOpcode());
  const std::string left = is_signed ? name.as_signed(a) : name(a);
  const std::string right = is_signed && !at.isShift() ? name.as_signed(b) : name(b);
  std::string result = fmt::format("{} {} {}", left, symbol_of(opcode), right);
  if (!at.getType()->isIntegerTy()) return result;
  if (!may_be_narrow_product(at)) return masked(at.getType(), result);
  return fmt::format("ferry_hidden_{}({})", register_type(at.getType()), masked(at.getType(), result));
}

std::string compare_integers(CmpInst::Predicate relation, const llvm::Value* a, const llvm::Value* b,
                             value_names& name) {
  const char* symbol = relation == CmpInst::ICMP_EQ ? "==" : "!=";
  if (llvm::ICmpInst::isLT(relation)) symbol = "<";
  if (llvm::ICmpInst::isLE(relation)) symbol = "<=";
  if (llvm::ICmpInst::isGT(relation)) symbol = ">";
  if (llvm::ICmpInst::isGE(relation)) symbol = ">=";
  const std::string left = CmpInst::isSigned(relation) ? name.as_signed(a) : name(a);
  return fmt::format("{} {} {}", left, symbol, CmpInst::isSigned(relation) ? name.as_signed(b) : name(b));
}

std::string compare_reals(CmpInst::Predicate relation, const std::string& a, const std::string& b) {
  switch (relation) {
    case CmpInst::FCMP_FALSE: return "0";
    case CmpInst::FCMP_OEQ: return fmt::format("{} == {}", a, b);
    case CmpInst::FCMP_OGT: return fmt::format("{} > {}", a, b);
    case CmpInst::FCMP_OGE: return fmt::format("{} >= {}", a, b);
    case CmpInst::FCMP_OLT: return fmt::format("{} < {}", a, b);
    case CmpInst::FCMP_OLE: return fmt::format("{} <= {}", a, b);
    case CmpInst::FCMP_ONE: return fmt::format("({0} < {1}) | ({0} > {1})", a, b);
    case CmpInst::FCMP_ORD: return fmt::format("({0} == {0}) & ({1} == {1})", a, b);
    default: return fmt::format("!({})", compare_reals(CmpInst::getInversePredicate(relation), a, b));
  }
}

std::string cast(const llvm::CastInst& at, value_names& name) {
  const llvm::Value* from = at.getOperand(0);
  const llvm::Type* to = at.getType();
  switch (at.getOpcode()) {
    case Instruction::Trunc:
    case Instruction::FPToUI: return masked(to, name(from));
    case Instruction::SExt: return masked(to, name.as_signed(from));
    case Instruction::FPToSI: return masked(to, fmt::format("({}){}", signed_type(to), name(from)));
    case Instruction::SIToFP: return fmt::format("({}){}", register_type(to), name.as_signed(from));
    case Instruction::BitCast: return fmt::format("as_{}({})", register_type(to), name(from));
    default: return fmt::format("({}){}", register_type(to), name(from));
  }
}

std::string call(const llvm::CallInst& at, value_names& name) {
  if (const auto function = math_function(at)) {
    std::vector<std::string> arguments;
    for (const llvm::Value* argument : at.args()) {
      arguments.push_back(argument->getType()->isIntegerTy() ? name.as_signed(argument) : name(argument));
    }
    if (*function == "sqrt" && may_approximate(at)) return fmt::format("ferry_approximate_sqrt({})", arguments.front());
    const char* suffix = at.getIntrinsicID() != llvm::Intrinsic::fmuladd ? "" : bits_of(&at) == 32 ? "_32" : "_64";
    return fmt::format("{}{}({})", *function, suffix, fmt::join(arguments, ", "));
  }
  if (const auto watch = watch_point_text(at, name)) return *watch;
  if (const auto update = update_asked_by(at)) return fmt::format("FERRY_IS_SHARED({})", update->number);
  const llvm::StringRef callee = at.getCalledOperand()->getName();
  if (const char* macro = macro_for(at)) {
    std::vector<std::string> arguments;
    for (const llvm::Value* each : at.args()) {
      arguments.push_back(bits_of(each) == 32 ? std::to_string(llvm::cast<llvm::ConstantInt>(each)->getZExtValue())
                                              : name(each));
    }
    return fmt::format("{}({})", macro, fmt::join(arguments, ", "));
  }
  if (callee.starts_with(relay_prefix)) {
    std::vector<std::string> arguments;
    for (const llvm::Value* argument : at.args()) arguments.push_back(name(argument));
    return fmt::format("ferry_relay_{}({})", callee.drop_front(relay_prefix.size()).str(), fmt::join(arguments, ", "));
  }
  if (const auto* extreme = llvm::dyn_cast<llvm::MinMaxIntrinsic>(&at)) {
    const std::string keeps_left =
        compare_integers(extreme->getPredicate(), extreme->getLHS(), extreme->getRHS(), name);
    return fmt::format("{} ? {} : {}", keeps_left, name(extreme->getLHS()), name(extreme->getRHS()));
  }
  if (callee == multiply_high_function) {
    return fmt::format("mul_hi({}, {})", name(at.getArgOperand(0)), name(at.getArgOperand(1)));
  }
  if (is_saturating_cast(at) && (bits_of(&at) == 32 || bits_of(&at) == 64)) {
    const bool is_signed = at.getIntrinsicID() == llvm::Intrinsic::fptosi_sat;
    return fmt::format("convert_{}_sat({})", is_signed ? signed_type(at.getType()) : register_type(at.getType()),
                       name(at.getArgOperand(0)));
  }
  if (at.getIntrinsicID() == llvm::Intrinsic::ctpop) return fmt::format("popcount({})", name(at.getArgOperand(0)));
  if (at.getIntrinsicID() == llvm::Intrinsic::ctlz) {
    return fmt::format("clz({}) - {}u", name(at.getArgOperand(0)), (bits_of(&at) <= 32 ? 32 : 64) - bits_of(&at));
  }
  refuse(at);
}

/// Whether `x < 0 ? x : 0` or its kin picks another zero than a minimum or a maximum does, which put -0 below +0.
bool differs_from_extreme(const llvm::SelectInst& at, const llvm::Value* arm) {
  const auto* zero = llvm::dyn_cast<llvm::ConstantFP>(arm);
  const auto* test = llvm::dyn_cast<llvm::FCmpInst>(at.getCondition());
  if (zero == nullptr || !zero->isZero() || test == nullptr) return false;
  const bool is_first = arm == at.getTrueValue();
  const llvm::Value* other = is_first ? at.getFalseValue() : at.getTrueValue();
  if (!llvm::is_contained(test->operands(), other)) return false;
  CmpInst::Predicate picks_other = is_first ? test->getInversePredicate() : test->getPredicate();
  if (test->getOperand(0) != other) picks_other = CmpInst::getSwappedPredicate(picks_other);
  const bool is_minimum = (picks_other & CmpInst::FCMP_OLT) != 0;
  const bool picks_negative = zero->isNegative() != ((picks_other & CmpInst::FCMP_OEQ) != 0);
  return is_minimum != picks_negative;
}

/// NVIDIA's compiler (13.0) takes such a choice for that extreme, unless the zero is hidden.
std::string select(const llvm::SelectInst& at, value_names& name) {
  const auto arm = [&](const llvm::Value* value) {
    if (!differs_from_extreme(at, value)) return name(value);
    return fmt::format(fmt::runtime(bits_of(value) == 32 ? "as_float(ferry_hidden_uint(as_uint({})))"
                                                         : "as_double(ferry_hidden_ulong(as_ulong({})))"),
                       name(value));
  };
  return fmt::format("{} ? {} : {}", name(at.getCondition()), arm(at.getTrueValue()), arm(at.getFalseValue()));
}

}  // namespace

const char* symbol_of(unsigned opcode) {
  switch (opcode) {
    case Instruction::Add:
    case Instruction::FAdd: return "+";
    case Instruction::Sub:
    case Instruction::FSub: return "-";
    case Instruction::Mul:
    case Instruction::FMul: return "*";
    case Instruction::UDiv:
    case Instruction::SDiv:
    case Instruction::FDiv: return "/";
    case Instruction::URem:
    case Instruction::SRem: return "%";
    case Instruction::Shl: return "<<";
    case Instruction::LShr:
    case Instruction::AShr: return ">>";
    case Instruction::And: return "&";
    case Instruction::Or: return "|";
    default: return "^";
  }
}

std::string expression_for(const Instruction& at, value_names& name) {
  if (const auto* op = llvm::dyn_cast<llvm::BinaryOperator>(&at)) return binary(*op, name);
  if (const auto* conversion = llvm::dyn_cast<llvm::CastInst>(&at)) return cast(*conversion, name);
  if (const auto* called = llvm::dyn_cast<llvm::CallInst>(&at)) return call(*called, name);
  if (const auto* compare = llvm::dyn_cast<CmpInst>(&at)) {
    if (compare->isIntPredicate()) {
      return compare_integers(compare->getPredicate(), at.getOperand(0), at.getOperand(1), name);
    }
    const std::string left = name(at.getOperand(0));
    return compare_reals(compare->getPredicate(), left, name(at.getOperand(1)));
  }
  if (const auto* part = llvm::dyn_cast<llvm::ExtractValueInst>(&at)) {
    // A compare-and-swap's variable holds the old value. Whether it succeeded is worked out from that.
    if (const auto* swap = llvm::dyn_cast<llvm::AtomicCmpXchgInst>(part->getAggregateOperand())) {
      const std::string old = name(swap);
      return part->getIndices().front() == 0 ? old : fmt::format("{} == {}", old, name(swap->getCompareOperand()));
    }
  }
  switch (at.getOpcode()) {
    case Instruction::FNeg: return "-" + name(at.getOperand(0));
    case Instruction::Freeze: return name(at.getOperand(0));
    case Instruction::Select: return select(llvm::cast<llvm::SelectInst>(at), name);
    default: refuse(at);
  }
}

std::string failure_statement(loop_code& loop, const llvm::Instruction& at, const failure_cause& cause,
                              const std::string& status) {
  const int number = loop.publish_failure(at, cause);
  if (status.empty() || loop.result().failures[number].ending == module::none)
    return fmt::format("FERRY_FAIL({});", number);
  return fmt::format("FERRY_FAIL({} + ({} << {}));", number, status, module::exit_status_shift);
}

}  // namespace ferry::compiler
