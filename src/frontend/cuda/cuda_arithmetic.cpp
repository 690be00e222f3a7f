#include "frontend/cuda/cuda_arithmetic.hpp"

#include <clang/AST/ASTContext.h>
#include <clang/AST/DeclFriend.h>
#include <clang/AST/ExprCXX.h>
#include <clang/Basic/SourceManager.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/IntrinsicInst.h>

#include "compiler/ir/instructions.hpp"
#include "compiler/ir/math_functions.hpp"

namespace ferry::frontend {
namespace {

void define_shifts_in(clang::Stmt* statement, const clang::ASTContext& context) {
  if (statement == nullptr) return;
  for (clang::Stmt* child : statement->children()) define_shifts_in(child, context);
  // What a default stands for is not among the children.
  if (auto* argument = llvm::dyn_cast<clang::CXXDefaultArgExpr>(statement))
    define_shifts_in(argument->getExpr(), context);
  if (auto* member = llvm::dyn_cast<clang::CXXDefaultInitExpr>(statement)) define_shifts_in(member->getExpr(), context);

  auto* shift = llvm::dyn_cast<clang::BinaryOperator>(statement);
  if (shift == nullptr || !shift->isShiftOp() || shift->isValueDependent()) return;
  clang::Expr::EvalResult value;
  clang::Expr::EvalResult count;
  if (!shift->getRHS()->EvaluateAsInt(count, context) || !shift->getLHS()->EvaluateAsInt(value, context)) return;
  const unsigned width = context.getIntWidth(shift->getType());
  if (count.Val.getInt().ult(width)) return;

  const auto literal = [&](std::int64_t number) {
    return clang::IntegerLiteral::Create(context, llvm::APInt(width, number, true), shift->getType(),
                                         shift->getOperatorLoc());
  };
  shift->setLHS(literal(shift->getOpcode() == clang::BO_Shr && value.Val.getInt().isNegative() ? -1 : 0));
  shift->setRHS(literal(0));
}

void define_shift(llvm::BinaryOperator& shift) {
  llvm::IRBuilder<> builder(&shift);
  llvm::Value* count = shift.getOperand(1);
  llvm::Constant* most = llvm::ConstantInt::get(shift.getType(), shift.getType()->getScalarSizeInBits() - 1);
  llvm::Value* fits = builder.CreateICmpULE(count, most);
  if (fits == builder.getTrue()) return;
  if (shift.getOpcode() == llvm::Instruction::AShr) {
    shift.setOperand(1, builder.CreateSelect(fits, count, most));
    return;
  }
  llvm::Value* shifted = builder.CreateBinOp(shift.getOpcode(), shift.getOperand(0), count);
  compiler::replace(shift, builder.CreateSelect(fits, shifted, llvm::Constant::getNullValue(shift.getType())));
}

/// nvcc saturates to at least 32 bits, and cuts that down to a narrower type. NaN gives zero if both types have 32
/// bits, and otherwise the integer that has only its top bit set.
void define_cast(llvm::IntrinsicInst& cast) {
  llvm::IRBuilder<> builder(&cast);
  llvm::Value* real = cast.getArgOperand(0);
  const unsigned width = std::max(compiler::bits_of(&cast), 32U);
  llvm::Value* whole =
      builder.CreateIntrinsic(cast.getIntrinsicID(), {builder.getIntNTy(width), real->getType()}, real);
  if (width > 32 || compiler::bits_of(real) > 32) {
    whole =
        builder.CreateSelect(builder.CreateFCmpUNO(real, real), builder.getInt(llvm::APInt::getSignMask(width)), whole);
  }
  compiler::replace(cast, builder.CreateTrunc(whole, cast.getType()));
}

}  // namespace

void define_constant_shifts(clang::Decl& declared) {
  const clang::ASTContext& context = declared.getASTContext();
  if (context.getSourceManager().isInSystemHeader(declared.getLocation())) return;
  if (const auto* constructor = llvm::dyn_cast<clang::CXXConstructorDecl>(&declared)) {
    for (const clang::CXXCtorInitializer* each : constructor->inits()) define_shifts_in(each->getInit(), context);
  }
  if (const auto* function = llvm::dyn_cast<clang::FunctionDecl>(&declared)) {
    define_shifts_in(function->getBody(), context);
  } else if (auto* variable = llvm::dyn_cast<clang::VarDecl>(&declared)) {
    define_shifts_in(variable->getInit(), context);
  } else if (const auto* field = llvm::dyn_cast<clang::FieldDecl>(&declared)) {
    define_shifts_in(field->getInClassInitializer(), context);
  } else if (const auto* befriended = llvm::dyn_cast<clang::FriendDecl>(&declared)) {
    if (clang::NamedDecl* other = befriended->getFriendDecl()) define_constant_shifts(*other);
  } else if (const auto* scope = llvm::dyn_cast<clang::DeclContext>(&declared)) {
    for (clang::Decl* member : scope->decls()) define_constant_shifts(*member);
  }
}

void define_casts_and_shifts(llvm::Module& module) {
  for (llvm::Function& function : module) {
    for (llvm::BinaryOperator* operation : compiler::all_of_kind<llvm::BinaryOperator>(function)) {
      if (operation->isShift()) define_shift(*operation);
    }
    for (llvm::IntrinsicInst* call : compiler::all_of_kind<llvm::IntrinsicInst>(function)) {
      if (compiler::is_saturating_cast(*call)) define_cast(*call);
    }
  }
}

}  // namespace ferry::frontend
