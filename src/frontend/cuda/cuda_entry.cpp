#include "frontend/cuda/cuda_entry.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/Module.h>
#include <llvm/IR/ReplaceConstant.h>

#include "compiler/analysis/effects.hpp"
#include "compiler/ir/instructions.hpp"
#include "compiler/ir/loop_code.hpp"
#include "frontend/clang/cuda_marks.hpp"
#include "frontend/clang/describe_signature.hpp"

namespace ferry::frontend {
namespace {

/// The numbers of ferry_item_value, for the first of three dimensions.
enum item_value : std::uint8_t { global_index = 0, local_index = 3, group_index = 6, global_size = 9, local_size = 12 };

constexpr llvm::StringLiteral dynamic_attribute = "ferry.dynamic";

const clang::VarDecl* variable_of(const llvm::GlobalVariable& global, const unit& source) {
  return llvm::dyn_cast_or_null<clang::VarDecl>(source.declaration_of(global.getName()));
}

/// Its uses by instructions of the function, once constant expressions have become instructions.
std::vector<llvm::Use*> uses_in(llvm::GlobalVariable& global, llvm::Function& function) {
  llvm::convertUsersOfConstantsToInstructions({&global}, &function);
  std::vector<llvm::Use*> found;
  for (llvm::Use& use : global.uses()) {
    const auto* user = llvm::dyn_cast<llvm::Instruction>(use.getUser());
    if (user != nullptr && user->getFunction() == &function) found.push_back(&use);
  }
  return found;
}

module::parameter describe_variable(const clang::VarDecl& variable, bool is_dynamic) {
  const clang::ASTContext& context = variable.getASTContext();
  const clang::QualType type = variable.getType();
  const bool is_constant = has_mark(variable, constant_mark);
  module::parameter described{.name = variable.getNameAsString(),
                              .element = describe_value(context, context.getBaseElementType(type))};
  described.type = described.element.name;
  if (is_constant && !type->isArrayType()) return described;

  described.space = is_dynamic    ? module::address_space::local
                    : is_constant ? module::address_space::constant
                                  : module::address_space::global;
  if (is_dynamic || type->isIncompleteType()) {
    described.form = module::passing::pointer;
    described.type += '*';
    // Kernels cut this memory into arrays of any types.
    if (is_dynamic) described.element.kind = module::value_kind::unknown;
    return described;
  }
  described.form = module::passing::reference;
  described.fixed_count = context.getTypeSizeInChars(type).getQuantity() / described.element.size;
  described.type += type->isArrayType() ? "(&)[" + std::to_string(described.fixed_count) + "]" : "&";
  return described;
}

/// Moves the body to a function that has an address and a count more for each of `added` parameters.
llvm::Function& with_more_parameters(llvm::Function& code, std::size_t added) {
  llvm::IRBuilder<> builder(code.getContext());
  std::vector<llvm::Type*> types = code.getFunctionType()->params();
  for (std::size_t k = 0; k < added; ++k) types.insert(types.end(), {builder.getPtrTy(), builder.getInt64Ty()});
  auto* longer = llvm::Function::Create(llvm::FunctionType::get(builder.getVoidTy(), types, false),
                                        llvm::GlobalValue::InternalLinkage, "entry", code.getParent());
  longer->splice(longer->end(), &code);
  longer->setSubprogram(code.getSubprogram());
  for (llvm::Argument& argument : code.args()) argument.replaceAllUsesWith(longer->getArg(argument.getArgNo()));
  code.eraseFromParent();
  return *longer;
}

llvm::Value* ask_for_item_value(llvm::IRBuilder<>& builder, int number) {
  const llvm::FunctionCallee function =
      compiler::declare_pure(*builder.GetInsertBlock()->getModule(), "ferry_item_value",
                             llvm::FunctionType::get(builder.getInt64Ty(), {builder.getInt32Ty()}, false));
  return builder.CreateCall(function, builder.getInt32(number));
}

/// The number of the item value that this is, perhaps in another width. Negative if it is none.
int item_value_in(const llvm::Value* value) {
  while (llvm::isa<llvm::TruncInst, llvm::ZExtInst, llvm::SExtInst>(value)) {
    if (compiler::bits_of(value) < 32) return -1;
    value = llvm::cast<llvm::Instruction>(value)->getOperand(0);
  }
  const auto* call = llvm::dyn_cast<llvm::CallInst>(value);
  if (call == nullptr || call->getCalledOperand()->getName() != "ferry_item_value") return -1;
  return static_cast<int>(llvm::cast<llvm::ConstantInt>(call->getArgOperand(0))->getZExtValue());
}

/// `blockIdx.x * blockDim.x + threadIdx.x` becomes the global index, from which footprints can be worked out.
void find_global_index(llvm::BinaryOperator& sum) {
  for (const unsigned side : {0, 1}) {
    const int axis = item_value_in(sum.getOperand(side)) - local_index;
    const auto* product = llvm::dyn_cast<llvm::BinaryOperator>(sum.getOperand(1 - side));
    if (axis < 0 || axis >= 3 || product == nullptr || product->getOpcode() != llvm::Instruction::Mul) continue;
    const std::array factors{item_value_in(product->getOperand(0)), item_value_in(product->getOperand(1))};
    if (!llvm::is_contained(factors, group_index + axis) || !llvm::is_contained(factors, local_size + axis)) continue;
    llvm::IRBuilder<> builder(&sum);
    compiler::replace(sum, builder.CreateZExtOrTrunc(ask_for_item_value(builder, global_index + axis), sum.getType()));
    return;
  }
}

}  // namespace

void mark_cuda_variables(llvm::Module& module, const unit& source) {
  for (llvm::GlobalVariable& global : module.globals()) {
    // The guards of constructors stay as they are, which a device takes for done.
    if (global.isThreadLocal() && !global.getName().starts_with("_ZGV") && global.getName() != "__tls_guard") {
      for (llvm::User* user : llvm::make_early_inc_range(global.users())) {
        auto* call = llvm::dyn_cast<llvm::IntrinsicInst>(user);
        if (call != nullptr && call->getIntrinsicID() == llvm::Intrinsic::threadlocal_address)
          compiler::replace(*call, &global);
      }
      global.setThreadLocal(false);
      global.addAttribute(global.isDeclaration() ? dynamic_attribute : compiler::local_array_attribute);
    } else if (const clang::VarDecl* variable = variable_of(global, source);
               variable != nullptr && has_mark(*variable, constant_mark) && global.hasInitializer() &&
               !global.getInitializer()->isNullValue()) {
      global.setConstant(true);
    }
  }
}

llvm::Function& take_cuda_variables(llvm::Function& code, module::signature& signature, const unit& source) {
  compiler::optimizer passes;
  llvm::Function& flat = compiler::copy_for_analysis(code, passes);
  struct taken {
    const clang::VarDecl* variable;
    bool is_dynamic;
    std::vector<llvm::Use*> uses;
  };
  std::vector<taken> all;
  for (llvm::GlobalVariable& global : code.getParent()->globals()) {
    const clang::VarDecl* variable = variable_of(global, source);
    if (variable == nullptr || compiler::is_local_array(global)) continue;
    const bool is_dynamic = global.hasAttribute(dynamic_attribute);
    const bool is_on_device = has_mark(*variable, device_mark) || has_mark(*variable, constant_mark);
    if (!is_dynamic && (!is_on_device || (global.isConstant() && global.hasInitializer()))) continue;
    if (std::vector<llvm::Use*> uses = uses_in(global, flat); !uses.empty())
      all.push_back({variable, is_dynamic, std::move(uses)});
  }
  const clang::SourceManager& sources = source.clang().getSourceManager();
  llvm::sort(all, [&](const taken& a, const taken& b) {
    if (a.is_dynamic != b.is_dynamic) return b.is_dynamic;
    return sources.isBeforeInTranslationUnit(a.variable->getLocation(), b.variable->getLocation());
  });

  // All arrays without a size are one and the same.
  std::vector<std::size_t> positions;
  const std::size_t declared = signature.parameters.size();
  for (const auto [k, each] : llvm::enumerate(all)) {
    if (k == 0 || !all[k - 1].is_dynamic)
      signature.parameters.push_back(describe_variable(*each.variable, each.is_dynamic));
    positions.push_back(signature.parameters.size() - 1);
  }
  llvm::Function& longer = with_more_parameters(flat, signature.parameters.size() - declared);
  for (const auto [each, position] : llvm::zip_equal(all, positions)) {
    for (llvm::Use* use : each.uses) use->set(longer.getArg(entry::address_of(position)));
  }
  return longer;
}

std::string launch_bounds_of(const clang::Decl& kernel) {
  for (const clang::AnnotateAttr* mark : kernel.specific_attrs<clang::AnnotateAttr>()) {
    if (mark->getAnnotation() != bounds_mark) continue;
    std::vector<std::int64_t> bounds;
    for (const clang::Expr* each : mark->args()) {
      clang::Expr::EvalResult number;
      // A third is for clusters of blocks, which Ferry does not launch.
      if (bounds.size() < 2 && each->EvaluateAsInt(number, kernel.getASTContext()))
        bounds.push_back(number.Val.getInt().getExtValue());
    }
    if (!bounds.empty()) return fmt::to_string(fmt::join(bounds, ", "));
  }
  return "";
}

void bind_cuda_indices(llvm::Function& code) {
  llvm::IRBuilder<> builder(&code.getEntryBlock().front());
  for (const auto& [name, first] : {std::pair("threadIdx", local_index),
                                    {"blockIdx", group_index},
                                    {"blockDim", local_size},
                                    {"gridDim", global_size}}) {
    llvm::GlobalVariable* global = code.getParent()->getGlobalVariable(name);
    if (global == nullptr) continue;
    const std::vector<llvm::Use*> uses = uses_in(*global, code);
    builder.SetInsertPoint(&code.getEntryBlock().front());
    llvm::Value* own = builder.CreateAlloca(llvm::ArrayType::get(builder.getInt32Ty(), 3));
    for (int axis = 0; axis < 3; ++axis) {
      llvm::Value* value = ask_for_item_value(builder, first + axis);
      if (first == global_size) value = builder.CreateUDiv(value, ask_for_item_value(builder, local_size + axis));
      builder.CreateStore(builder.CreateTrunc(value, builder.getInt32Ty()),
                          builder.CreateConstInBoundsGEP1_32(builder.getInt32Ty(), own, axis));
    }
    for (llvm::Use* use : uses) use->set(own);
  }
  compiler::optimizer().drop_dead_branches(code);
  for (llvm::BinaryOperator* sum : compiler::all_of_kind<llvm::BinaryOperator>(code)) {
    if (sum->getOpcode() == llvm::Instruction::Add) find_global_index(*sum);
  }
}

bool differs_between_items(const llvm::Instruction& at) {
  const int number = llvm::isa<llvm::CallInst>(at) ? item_value_in(&at) : -1;
  return number >= global_index && number < group_index;
}

}  // namespace ferry::frontend
