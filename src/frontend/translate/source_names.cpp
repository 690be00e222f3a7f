#include "frontend/translate/source_names.hpp"

#include <fmt/format.h>
#include <llvm/BinaryFormat/Dwarf.h>
#include <llvm/IR/DebugInfo.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/Support/Path.h>

#include "compiler/ir/instructions.hpp"
#include "compiler/ir/loop_code.hpp"
#include "compiler/ir/optimizer.hpp"

namespace ferry::frontend {
namespace {

/// A sign's letter and the name follow, each with a dot, after which LLVM may add what it likes. The emitter takes a
/// call with this prefix for a relay.
constexpr llvm::StringLiteral name_prefix = "ferry.relay.name.";

bool has_unsigned_elements(const llvm::DIType* type) {
  while (type != nullptr) {
    if (const auto* basic = llvm::dyn_cast<llvm::DIBasicType>(type))
      return basic->getSignedness() == llvm::DIBasicType::Signedness::Unsigned;
    const auto* derived = llvm::dyn_cast<llvm::DIDerivedType>(type);
    const auto* composite = llvm::dyn_cast<llvm::DICompositeType>(type);
    if (type->getTag() == llvm::dwarf::DW_TAG_pointer_type) break;
    type = derived != nullptr ? derived->getBaseType() : composite != nullptr ? composite->getBaseType() : nullptr;
  }
  return false;
}

void name_variable(llvm::AllocaInst& place, const llvm::DILocalVariable& variable) {
  const std::string name = fmt::format("{}{}.{}.", name_prefix.str(),
                                       has_unsigned_elements(variable.getType()) ? 'u' : 's', variable.getName().str());
  place.setName(name);
  llvm::Type* type = place.getAllocatedType();
  if (!type->isIntegerTy(32) && !type->isIntegerTy(64) && !type->isFloatTy() && !type->isDoubleTy()) return;
  const llvm::FunctionCallee naming = compiler::declare_pure(
      *place.getModule(), fmt::format("{}{}{}", name, type->isIntegerTy() ? 'i' : 'f', type->getScalarSizeInBits()),
      llvm::FunctionType::get(type, {type}, false));
  for (llvm::User* user : place.users()) {
    auto* store = llvm::dyn_cast<llvm::StoreInst>(user);
    if (store == nullptr || store->getValueOperand()->getType() != type) continue;
    if (!llvm::isa<llvm::Constant>(store->getValueOperand()))
      store->setOperand(0, llvm::IRBuilder<>(store).CreateCall(naming, store->getValueOperand()));
  }
}

/// Removes the calls that give names to unwanted values, and returns whether there were any.
bool unname_if(llvm::Function& function, llvm::function_ref<bool(const llvm::Value&)> is_unwanted) {
  bool changed = false;
  for (llvm::CallInst* call : compiler::all_of_kind<llvm::CallInst>(function)) {
    if (!is_naming(*call) || !is_unwanted(*call->getArgOperand(0))) continue;
    compiler::replace(*call, call->getArgOperand(0));
    changed = true;
  }
  return changed;
}

}  // namespace

void keep_names(llvm::Module& module, const compiler::loop_description& files) {
  module.getContext().setDiscardValueNames(false);
  for (llvm::Function& function : module) {
    for (llvm::AllocaInst* place : compiler::all_of_kind<llvm::AllocaInst>(function)) {
      for (const llvm::DbgVariableRecord* declared : llvm::findDVRDeclares(place)) {
        const llvm::DILocalVariable& variable = *declared->getVariable();
        const bool is_users =
            !llvm::is_contained(files.library_files, llvm::sys::path::filename(variable.getFilename()));
        if (is_users && !variable.isArtificial() && !variable.getName().empty()) name_variable(*place, variable);
      }
    }
  }
}

void unname_constants(llvm::Function& function) {
  compiler::optimizer passes;
  do {
    passes.drop_dead_branches(function);
  } while (unname_if(function, [](const llvm::Value& value) { return llvm::isa<llvm::Constant>(value); }));
}

void unname_copies(llvm::Function& function) {
  // A value that is also used under no name, or is a phi, takes the first name that it is given.
  for (llvm::CallInst* call : compiler::all_of_kind<llvm::CallInst>(function)) {
    auto* value = is_naming(*call) ? llvm::dyn_cast<llvm::Instruction>(call->getArgOperand(0)) : nullptr;
    if (value == nullptr || name_in_source(*value)) continue;
    if (llvm::isa<llvm::PHINode>(value)) {
      value->setName(call->getCalledOperand()->getName());
    } else if (!value->hasOneUse()) {
      call->moveAfter(value);
      value->replaceUsesWithIf(call, [&](const llvm::Use& use) { return use.getUser() != call; });
    }
  }
  unname_if(function, [](const llvm::Value& value) {
    const auto* bits = llvm::dyn_cast<llvm::BitCastInst>(&value);
    const auto scalar = compiler::scalar_number(bits != nullptr ? *bits->getOperand(0) : value);
    return llvm::isa<llvm::Constant>(value) || name_in_source(value) || scalar;
  });
}

bool is_naming(const llvm::Value& value) {
  const auto* call = llvm::dyn_cast<llvm::CallInst>(&value);
  return call != nullptr && call->getCalledOperand()->getName().starts_with(name_prefix);
}

std::optional<source_name> name_in_source(const llvm::Value& value) {
  if (const auto* global = llvm::dyn_cast<llvm::GlobalVariable>(&value)) {
    llvm::SmallVector<llvm::DIGlobalVariableExpression*> described;
    global->getDebugInfo(described);
    if (described.empty() || described.front()->getVariable()->getName().empty()) return std::nullopt;
    const llvm::DIGlobalVariable& variable = *described.front()->getVariable();
    return source_name{variable.getName().str(), has_unsigned_elements(variable.getType())};
  }
  llvm::StringRef name = llvm::isa<llvm::PHINode, llvm::AllocaInst>(value) ? value.getName() : "";
  if (is_naming(value)) name = llvm::cast<llvm::CallInst>(value).getCalledOperand()->getName();
  if (!name.consume_front(name_prefix)) return std::nullopt;
  return source_name{name.drop_front(2).split('.').first.str(), name.front() == 'u'};
}

}  // namespace ferry::frontend
