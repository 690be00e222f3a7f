#include "frontend/translate/c_operations.hpp"

#include <fmt/format.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/IR/IntrinsicInst.h>

#include "compiler/emit/narrow_products.hpp"
#include "compiler/emit/operations.hpp"
#include "compiler/ir/instructions.hpp"
#include "compiler/ir/math_functions.hpp"
#include "compiler/lower/split_wide_integers.hpp"
#include "frontend/translate/source_names.hpp"

namespace ferry::frontend {
namespace {

using llvm::CmpInst;
using opcode = llvm::Instruction;

const c_type truth = c_type::integer(1, true);

/// Chooses the sign for an operation that works with either. A constant has no say, since it is printed with any sign.
bool is_mostly_unsigned(const c_expression& a, const c_expression& b) {
  return (!a.constant && a.type.is_unsigned()) || (!b.constant && b.type.is_unsigned());
}

c_expression widened(const c_expression& value, bool is_unsigned) {
  return converted(with_sign(value, is_unsigned), c_type::integer(value.type.promoted().bits, is_unsigned));
}

c_expression call_of(const std::string& name, const std::vector<c_expression>& arguments, c_type type) {
  return {fmt::format("{}({})", name, llvm::join(llvm::map_range(arguments, std::mem_fn(&c_expression::text)), ", ")),
          type};
}

c_expression prefixed(char symbol, const c_expression& value) {
  return {symbol + value.inside(value.text.starts_with(symbol) ? binding::whole : binding::prefix), value.type,
          binding::prefix};
}

c_expression logic(unsigned code, const c_expression& a, const c_expression& b) {
  if (code == opcode::And || code == opcode::Mul) return infix(a, "&&", b, truth);
  if (code == opcode::Or) return infix(a, "||", b, truth);
  return b.constant && b.constant->isOne() ? negated(a) : infix(a, "!=", b, truth);
}

c_expression integer_arithmetic(const llvm::BinaryOperator& at, const c_expression& a, c_expression b,
                                c_target& target) {
  unsigned code = at.getOpcode();
  const unsigned bits = compiler::bits_of(&at);
  if (bits == 1) return logic(code, a, b);
  if (code == opcode::UDiv) {
    if (const auto groups = target.group_count(a, b)) return *groups;
  }
  if (code == opcode::And && bits == 64 && b.constant && b.constant->isMask(32))
    return converted(converted(a, c_type::integer(32, true)), c_type::integer(64, true));
  const bool never_wraps = llvm::isa<llvm::OverflowingBinaryOperator>(at) && at.hasNoSignedWrap();
  if (code == opcode::Shl && never_wraps && b.constant && b.constant->ult(std::min(bits - 1, 16U))) {
    code = opcode::Mul;
    b = integer_literal(llvm::APInt::getOneBitSet(bits, b.constant->getZExtValue()), b.type);
  }
  if (code == opcode::Add && b.constant && b.constant->isNegative() && !b.constant->isMinSignedValue()) {
    code = opcode::Sub;
    b = integer_literal(-*b.constant, b.type);
  }

  // A signed sum must not wrap in C, and lets its compiler assume so.
  const bool is_shift = opcode::isShift(code);
  bool is_unsigned = is_shift ? a.type.is_unsigned() || a.constant : is_mostly_unsigned(a, b);
  if (llvm::is_contained({opcode::Add, opcode::Sub, opcode::Mul}, code)) is_unsigned = !never_wraps;
  if (llvm::is_contained({opcode::UDiv, opcode::URem, opcode::LShr}, code)) is_unsigned = true;
  if (llvm::is_contained({opcode::SDiv, opcode::SRem, opcode::AShr}, code)) is_unsigned = false;
  const c_expression left = widened(a, is_unsigned);
  c_expression right = widened(b, is_shift ? b.type.is_unsigned() : is_unsigned);
  // C makes a signed operand unsigned to match the other.
  if (is_unsigned && !b.constant && b.type.bits == left.type.bits) right = b;

  c_expression result = infix(left, compiler::symbol_of(code), implicitly(right), left.type);
  if (code == opcode::Xor && b.constant && b.constant->isAllOnes()) result = prefixed('~', left);
  if (code == opcode::Sub && a.constant && a.constant->isZero()) result = prefixed('-', widened(b, is_unsigned));
  // NVIDIA's compiler may add narrow products in 32 bits, which is wrong only if the source adds them in 64.
  const auto widens = [](const llvm::User* user) {
    return compiler::bits_of(user) == 64 && llvm::isa<llvm::CastInst>(user);
  };
  if ((bits == 64 || llvm::any_of(at.users(), widens)) && compiler::may_be_narrow_product(at))
    result = target.hidden(result);
  return converted(result, c_type::integer(bits, is_unsigned));
}

c_expression relation(CmpInst::Predicate tested, const c_expression& a, const c_expression& b) {
  const auto with = [&](const char* symbol) { return infix(a, symbol, b, truth); };
  switch (tested) {
    case CmpInst::ICMP_EQ:
    case CmpInst::FCMP_OEQ: return with("==");
    case CmpInst::ICMP_NE:
    case CmpInst::FCMP_UNE: return with("!=");
    case CmpInst::ICMP_SLT:
    case CmpInst::ICMP_ULT:
    case CmpInst::FCMP_OLT: return with("<");
    case CmpInst::ICMP_SLE:
    case CmpInst::ICMP_ULE:
    case CmpInst::FCMP_OLE: return with("<=");
    case CmpInst::ICMP_SGT:
    case CmpInst::ICMP_UGT:
    case CmpInst::FCMP_OGT: return with(">");
    case CmpInst::ICMP_SGE:
    case CmpInst::ICMP_UGE:
    case CmpInst::FCMP_OGE: return with(">=");
    case CmpInst::FCMP_FALSE: return {"false", truth};
    case CmpInst::FCMP_ONE: return infix(with("<"), "||", with(">"), truth);
    case CmpInst::FCMP_ORD: return infix(infix(a, "==", a, truth), "&&", infix(b, "==", b, truth), truth);
    default: return negated(relation(CmpInst::getInversePredicate(tested), a, b));
  }
}

c_expression comparison(const CmpInst& at, c_expression a, c_expression b) {
  if (at.isIntPredicate()) {
    const bool is_unsigned = at.isEquality() ? is_mostly_unsigned(a, b) || a.type.is_bool() : at.isUnsigned();
    a = with_sign(a, is_unsigned);
    b = implicitly(with_sign(b, is_unsigned));
  }
  c_expression made = relation(at.getPredicate(), a, b);
  made.opposite = std::make_shared<const c_expression>(relation(at.getInversePredicate(), a, b));
  return made;
}

c_expression conversion(const llvm::CastInst& at, const c_expression& value, c_target& target) {
  const bool is_unsigned = llvm::is_contained({opcode::ZExt, opcode::UIToFP, opcode::FPToUI}, at.getOpcode());
  const c_type type = c_type::of(*at.getType(), is_unsigned);
  const auto cast = [](const c_expression& from, c_type to) {
    return c_expression{fmt::format("({}){}", to.name(), from.inside(binding::prefix)), to, binding::prefix};
  };
  switch (at.getOpcode()) {
    case opcode::BitCast: return target.same_bits(value, type);
    case opcode::Trunc:
      // This is how CUDA's programmers write it, and the low bits are the same.
      if (target.is_cuda() && llvm::isa<llvm::Argument>(at.getOperand(0)) && value.binds == binding::sum)
        return converted({value.text.substr(value.text.find(')') + 1), c_type::integer(32, true), binding::sum}, type);
      if (!value.constant && value.before_cast != nullptr && value.before_cast->type.bits == type.bits)
        return *value.before_cast;
      return converted(value, type);
    case opcode::ZExt:
      // Where the value cannot be negative, either sign gives the same.
      return converted(at.hasNonNeg() ? value : with_sign(value, true), c_type::integer(type.bits, !at.hasNonNeg()));
    case opcode::SExt: return converted(with_sign(value, false), type);
    case opcode::UIToFP: return cast(at.hasNonNeg() ? value : with_sign(value, true), type);
    case opcode::SIToFP: return cast(with_sign(value, false), type);
    case opcode::FPToUI:
    case opcode::FPToSI: return converted(cast(value, type.promoted()), type);
    default: return cast(value, type);
  }
}

c_expression choice(const c_expression& test, c_expression a, c_expression b) {
  if (a.type.is_bool() && b.constant)
    return b.constant->isZero() ? infix(test, "&&", a, truth) : infix(negated(test), "||", a, truth);
  if (a.type.is_bool() && a.constant)
    return a.constant->isOne() ? infix(test, "||", b, truth) : infix(negated(test), "&&", b, truth);
  if (!a.type.is_real() && !a.type.is_bool()) {
    const bool is_unsigned = is_mostly_unsigned(a, b);
    a = with_sign(a, is_unsigned);
    b = with_sign(b, is_unsigned);
  }
  return {fmt::format("{} ? {} : {}", test.inside(binding::either), a.inside(binding::either), b.text), a.type,
          binding::choice};
}

c_expression multiply_add(const llvm::CallInst& at, const std::vector<c_expression>& given) {
  const c_expression product = infix(given[0], "*", given[1], given[0].type);
  const auto* last = llvm::dyn_cast<llvm::UnaryOperator>(at.getArgOperand(2));
  if (last != nullptr && given[2].text.starts_with('-'))
    return infix(product, "-", {given[2].text.substr(1), product.type, binding::prefix}, product.type);
  // Either order fuses the same product, and this one needs no parentheses.
  c_expression sum = given[2].binds == binding::sum ? infix(given[2], "+", product, product.type)
                                                    : infix(product, "+", given[2], product.type);
  sum.updated = given[2].text;
  sum.update = "+= " + product.text;
  return sum;
}

c_expression called(const llvm::CallInst& at, std::vector<c_expression> given, c_target& target) {
  if (is_naming(at)) return given.front();
  if (at.getIntrinsicID() == llvm::Intrinsic::fmuladd) return multiply_add(at, given);
  if (compiler::is_saturating_cast(at)) {
    const c_type whole = c_type::of(*at.getType(), at.getIntrinsicID() == llvm::Intrinsic::fptoui_sat);
    return call_of("convert_" + whole.name() + "_sat", given, whole);
  }
  const auto* extreme = llvm::dyn_cast<llvm::MinMaxIntrinsic>(&at);
  const auto maths = compiler::math_function(at);
  const bool is_unsigned = !maths && (extreme == nullptr || !extreme->isSigned());
  for (c_expression& each : given) {
    if (!each.type.is_real()) each = widened(each, is_unsigned);
  }
  llvm::StringRef name = at.getCalledOperand()->getName();
  if (name.consume_front("ferry.relay.warp_")) {
    if (name == "active") return {"__activemask()", c_type::integer(32, true)};
    return call_of(name == "meet"     ? "__syncwarp"
                   : name == "ballot" ? "__ballot_sync"
                                      : "__shfl_sync",
                   given, c_type::integer(32, true));
  }

  const c_type type = c_type::of(*at.getType(), is_unsigned);
  if (maths) return call_of(target.function(*maths, type.bits), given, type);
  if (extreme != nullptr)
    return converted(call_of(llvm::ICmpInst::isLT(extreme->getPredicate()) ? "min" : "max", given, given[0].type),
                     type);
  if (name == compiler::multiply_high_function)
    return converted(call_of(target.function("mul_hi", 64), given, {module::value_kind::unsigned_integer, 64}), type);
  // CUDA's counts are of type int.
  const c_type count = target.is_cuda() ? c_type() : given[0].type;
  if (at.getIntrinsicID() == llvm::Intrinsic::ctpop)
    return converted(call_of(target.function("popcount", type.bits), given, count), type);
  if (at.getIntrinsicID() != llvm::Intrinsic::ctlz)
    throw std::logic_error("a translation has no form of " + name.str());
  const c_expression zeros = call_of(target.function("clz", type.bits), {given[0]}, count);
  const unsigned spare = given[0].type.bits - type.bits;
  return converted(spare == 0 ? zeros : infix(zeros, "-", {std::to_string(spare)}, count), type);
}

}  // namespace

c_expression operation_of(const llvm::Instruction& at, llvm::function_ref<c_expression(const llvm::Value*)> operand,
                          c_target& target) {
  const auto* call = llvm::dyn_cast<llvm::CallInst>(&at);
  std::vector<c_expression> given;
  for (const llvm::Value* each : call != nullptr ? call->args() : at.operands()) given.push_back(operand(each));
  if (call != nullptr) return called(*call, std::move(given), target);
  if (const auto* cast = llvm::dyn_cast<llvm::CastInst>(&at)) return conversion(*cast, given[0], target);
  if (const auto* test = llvm::dyn_cast<CmpInst>(&at)) return comparison(*test, given[0], given[1]);
  if (llvm::isa<llvm::SelectInst>(at)) return choice(given[0], given[1], given[2]);
  if (at.getOpcode() == opcode::FNeg) return prefixed('-', given[0]);
  if (at.getOpcode() == opcode::FRem) return call_of("fmod", given, given[0].type);
  const auto* binary = llvm::dyn_cast<llvm::BinaryOperator>(&at);
  if (binary == nullptr) return given[0];  // a freeze, or the old value of a swap
  if (at.getType()->isIntegerTy()) return integer_arithmetic(*binary, given[0], given[1], target);
  return infix(given[0], compiler::symbol_of(at.getOpcode()), given[1], given[0].type);
}

}  // namespace ferry::frontend
