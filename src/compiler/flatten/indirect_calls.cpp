#include "compiler/flatten/indirect_calls.hpp"

#include <fmt/format.h>
#include <llvm/ADT/MapVector.h>
#include <llvm/Analysis/ConstantFolding.h>
#include <llvm/Demangle/Demangle.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/Module.h>

#include <optional>

#include "compiler/ir/failures.hpp"
#include "compiler/ir/instructions.hpp"
#include "compiler/ir/markers.hpp"

namespace ferry::compiler {
namespace {

constexpr llvm::StringLiteral dispatcher_prefix = "ferry.dispatch";
constexpr llvm::StringLiteral dispatch_metadata = "ferry.dispatch";

/// Where a function's address may come from.
enum class pointer_kind : std::int8_t { plain = -1, std_function = -2, member = -3 };

/// What a dispatcher chooses among. Its declaration keeps this as metadata.
struct call_family {
  llvm::Metadata* class_id = nullptr;  ///< null for a function pointer
  std::int64_t slot = 0;               ///< in bytes from a vtable's address; or a pointer_kind
  unsigned object = 0;                 ///< the argument that is `this`

  llvm::MDNode* as_metadata(llvm::LLVMContext& context) const {
    llvm::IRBuilder<> numbers(context);
    return llvm::MDNode::get(context, {class_id, llvm::ConstantAsMetadata::get(numbers.getInt64(slot)),
                                       llvm::ConstantAsMetadata::get(numbers.getInt64(object))});
  }
};

std::int64_t number_in(const llvm::MDNode& node, unsigned place) {
  return llvm::mdconst::extract<llvm::ConstantInt>(node.getOperand(place))->getSExtValue();
}

call_family family_of(const llvm::Function& dispatcher) {
  const llvm::MDNode& kept = *dispatcher.getMetadata(dispatch_metadata);
  return {kept.getOperand(0), number_in(kept, 1), static_cast<unsigned>(number_in(kept, 2))};
}

llvm::FunctionType* type_of_targets(const llvm::Function& dispatcher) {
  return llvm::FunctionType::get(dispatcher.getReturnType(), dispatcher.getFunctionType()->params().drop_front(),
                                 false);
}

struct vtable_load {
  llvm::Value* vtable;
  std::int64_t place;
};

std::optional<vtable_load> as_vtable_load(llvm::Value* value) {
  auto* load = llvm::dyn_cast<llvm::LoadInst>(value);
  if (load == nullptr) return std::nullopt;
  llvm::APInt place(64, 0);
  llvm::Value* vtable =
      load->getPointerOperand()->stripAndAccumulateConstantOffsets(load->getDataLayout(), place, true);
  return vtable_load{vtable, place.getSExtValue()};
}

/// Clang states it in an assumption about the vtable.
llvm::Metadata* class_of(llvm::Value& vtable) {
  for (llvm::User* user : vtable.users()) {
    if (llvm::Metadata* tested = class_tested_by(*user)) return tested;
  }
  return nullptr;
}

llvm::Function* declare_dispatcher(llvm::Module& module, llvm::FunctionType* targets, const call_family& family) {
  std::vector<llvm::Type*> parameters{llvm::PointerType::getUnqual(module.getContext())};
  llvm::append_range(parameters, targets->params());
  auto* type = llvm::FunctionType::get(targets->getReturnType(), parameters, false);
  llvm::MDNode* wanted = family.as_metadata(module.getContext());
  for (int number = 0;; ++number) {
    const std::string name = fmt::format("{}.{}", dispatcher_prefix.str(), number);
    llvm::Function* known = module.getFunction(name);
    if (known == nullptr) {
      known = llvm::Function::Create(type, llvm::GlobalValue::ExternalLinkage, name, module);
      known->setMetadata(dispatch_metadata, wanted);
    }
    if (known->getFunctionType() == type && known->getMetadata(dispatch_metadata) == wanted) return known;
  }
}

void replace_indirect_call(llvm::CallBase& call, llvm::StringRef hosts_name) {
  llvm::Value* address = call.getCalledOperand();
  pointer_kind kind = llvm::isa<llvm::PHINode>(address) ? pointer_kind::member : pointer_kind::plain;
  if (hosts_name.starts_with("_ZNKSt8functionI")) kind = pointer_kind::std_function;
  call_family family{.slot = static_cast<std::int64_t>(kind)};
  if (const auto slot = as_vtable_load(address); slot && class_of(*slot->vtable) != nullptr) {
    // The place for a result may come before `this`.
    const llvm::Use* object = llvm::find(call.args(), llvm::getLoadStorePointerOperand(slot->vtable));
    if (object == call.arg_end()) throw std::logic_error("a virtual call has no object");
    family = {class_of(*slot->vtable), slot->place, object->getOperandNo()};
    address = slot->vtable;
  }
  std::vector<llvm::Value*> arguments{address};
  llvm::append_range(arguments, call.args());
  llvm::CallBase* made = llvm::IRBuilder<>(&call).CreateCall(
      declare_dispatcher(*call.getModule(), call.getFunctionType(), family), arguments);
  if (auto* invoke = llvm::dyn_cast<llvm::InvokeInst>(&call)) {
    llvm::CallBase* plain =
        std::exchange(made, llvm::IRBuilder<>(&call).CreateInvoke(made->getCalledFunction(), invoke->getNormalDest(),
                                                                  invoke->getUnwindDest(), arguments));
    plain->eraseFromParent();
  }
  replace(call, made);
}

/// Only the distances to virtual bases lie before the two words that precede a vtable's address.
void mark_virtual_base(llvm::GetElementPtrInst& step) {
  constexpr std::int64_t last_distance = -24;
  const auto distance = step.getNumIndices() == 1 ? as_vtable_load(step.getOperand(1)) : std::nullopt;
  if (!distance) return;
  const auto* vtable = llvm::dyn_cast<llvm::LoadInst>(distance->vtable);
  if (vtable == nullptr || vtable->getPointerOperand() != step.getPointerOperand() || distance->place > last_distance ||
      !step.getSourceElementType()->isIntegerTy(8))
    return;
  llvm::CallInst* base =
      insert_marker(*step.getNextNode(), marker::virtual_base,
                    {&step, step.getPointerOperand(), llvm::IRBuilder<>(&step).getInt64(distance->place)});
  step.replaceUsesWithIf(base, [&](const llvm::Use& use) { return use.getUser() != base; });
}

llvm::Function* function_at(llvm::Constant* vtable, std::int64_t slot, const llvm::DataLayout& layout) {
  llvm::Constant* entry = llvm::ConstantFoldLoadFromConstPtr(vtable, vtable->getType(), llvm::APInt(64, slot), layout);
  return entry != nullptr ? llvm::dyn_cast<llvm::Function>(entry->stripPointerCastsAndAliases()) : nullptr;
}

/// Each target, with the addresses that choose it.
using target_list = llvm::MapVector<llvm::Function*, std::vector<llvm::Value*>>;

target_list overrides_in(llvm::Module& module, const call_family& family) {
  target_list found;
  llvm::IRBuilder<> constants(module.getContext());
  for (llvm::GlobalVariable& vtable : module.globals()) {
    llvm::SmallVector<llvm::MDNode*> classes;
    vtable.getMetadata(llvm::LLVMContext::MD_type, classes);
    for (const llvm::MDNode* each : classes) {
      if (each->getOperand(1) != family.class_id) continue;
      auto* address =
          llvm::cast<llvm::Constant>(constants.CreatePtrAdd(&vtable, constants.getInt64(number_in(*each, 0))));
      llvm::Function* target = function_at(address, family.slot, module.getDataLayout());
      // A pure function has no body. Nor has one of a class from a library, of which the body may never meet an object.
      if (target != nullptr && !target->isDeclaration()) found[target].push_back(address);
    }
  }
  return found;
}

/// Whether the program may have the value as a pointer of this kind.
bool may_be_kept(const llvm::Value& value, pointer_kind kind) {
  return llvm::any_of(value.uses(), [&](const llvm::Use& use) {
    const llvm::User* user = use.getUser();
    if (const auto* table = llvm::dyn_cast<llvm::GlobalVariable>(user)) {
      const llvm::StringRef name = table->getName();
      return name.starts_with("_ZT") ? kind == pointer_kind::member : !name.starts_with("llvm.");
    }
    if (llvm::isa<llvm::Constant>(user)) return !llvm::isa<llvm::Function>(user) && may_be_kept(*user, kind);
    const auto* call = llvm::dyn_cast<llvm::CallBase>(user);
    if (call == nullptr) return true;
    const llvm::StringRef callee = call->getCalledOperand()->getName();
    return !call->isCallee(&use) && !callee.starts_with("__cxa_") && callee != "ferry_embed_loop";
  });
}

target_list guesses_in(llvm::Module& module, llvm::FunctionType* type, pointer_kind kind) {
  target_list found;
  for (llvm::Function& function : module) {
    const llvm::StringRef name = function.getName();
    const bool is_invoker = name.starts_with("_ZNSt17_Function_handler") && name.contains("9_M_invoke");
    if (function.getFunctionType() == type && is_invoker == (kind == pointer_kind::std_function) &&
        may_be_kept(function, kind))
      found[&function] = {&function};
  }
  return found;
}

/// A search meets more of a tree's branches than of its leaves, and it is branches that make indirect calls in turn.
target_list branches_first(const target_list& targets) {
  target_list sorted;
  for (const auto& each : targets) {
    if (llvm::any_of(all_of_kind<llvm::CallBase>(*each.first), std::mem_fn(&llvm::CallBase::isIndirectCall)))
      sorted.insert(each);
  }
  for (const auto& each : targets) sorted.insert(each);
  return sorted;
}

llvm::CallInst* call_target(llvm::IRBuilder<>& builder, llvm::Function& target,
                            llvm::ArrayRef<llvm::Value*> arguments) {
  llvm::CallInst* call = builder.CreateCall(&target, arguments);
  for (const llvm::Argument& parameter : target.args()) {
    if (!parameter.hasByValAttr()) continue;
    call->addParamAttr(parameter.getArgNo(), parameter.getAttribute(llvm::Attribute::ByVal));
  }
  return call;
}

}  // namespace

llvm::Metadata* class_tested_by(const llvm::Value& at) {
  const auto* test = llvm::dyn_cast<llvm::IntrinsicInst>(&at);
  if (test == nullptr ||
      !llvm::is_contained({llvm::Intrinsic::type_test, llvm::Intrinsic::public_type_test}, test->getIntrinsicID()))
    return nullptr;
  return llvm::cast<llvm::MetadataAsValue>(test->getArgOperand(1))->getMetadata();
}

void replace_indirect_calls(llvm::Function& function, llvm::StringRef hosts_name) {
  for (llvm::CallBase* call : all_of_kind<llvm::CallBase>(function)) {
    if (call->isIndirectCall() && !call->getFunctionType()->isVarArg()) replace_indirect_call(*call, hosts_name);
  }
  for (llvm::GetElementPtrInst* step : all_of_kind<llvm::GetElementPtrInst>(function)) mark_virtual_base(*step);
}

bool is_dispatcher(const llvm::Function& function) { return function.getName().starts_with(dispatcher_prefix); }

llvm::Function* define_dispatcher(llvm::Function& declared, const objector& objection_to) {
  llvm::Module& module = *declared.getParent();
  const call_family family = family_of(declared);
  const bool is_virtual = family.class_id != nullptr;
  const target_list targets = branches_first(
      is_virtual ? overrides_in(module, family)
                 : guesses_in(module, type_of_targets(declared), static_cast<pointer_kind>(family.slot)));

  auto* made =
      llvm::Function::Create(declared.getFunctionType(), llvm::GlobalValue::InternalLinkage, "ferry.switch", module);
  const auto new_block = [&] { return llvm::BasicBlock::Create(module.getContext(), "", made); };
  llvm::IRBuilder<> builder(new_block());
  // If the object alone goes round a recursion, its vtable and its fields share a look-up.
  llvm::Value* asked = made->getArg(0);
  if (is_virtual) asked = builder.CreateLoad(asked->getType(), made->getArg(family.object + 1));
  for (const auto& [target, addresses] : targets) {
    if (target->getFunctionType() != type_of_targets(declared)) continue;
    std::vector<llvm::Value*> matches;
    for (llvm::Value* address : addresses) matches.push_back(builder.CreateICmpEQ(asked, address));
    llvm::BasicBlock* chosen = new_block();
    llvm::BasicBlock* others = new_block();
    builder.CreateCondBr(builder.CreateOr(matches), chosen, others);

    builder.SetInsertPoint(chosen);
    if (const std::string objection = is_virtual ? "" : objection_to(*target); !objection.empty()) {
      insert_failure(*builder.CreateUnreachable(),
                     "the body called a function that cannot run on a device: " + objection);
    } else {
      std::vector<llvm::Value*> arguments;
      for (llvm::Argument& parameter : llvm::drop_begin(made->args())) arguments.push_back(&parameter);
      llvm::CallInst* call = call_target(builder, *target, arguments);
      call->getType()->isVoidTy() ? builder.CreateRetVoid() : builder.CreateRet(call);
      if (is_virtual) {
        std::vector<llvm::Value*> facts{arguments[family.object]};
        llvm::append_range(facts, addresses);
        call->setArgOperand(family.object, insert_marker(*call, marker::dynamic_object, facts));
      }
    }
    builder.SetInsertPoint(others);
  }
  insert_failure(*builder.CreateUnreachable(),
                 fmt::format("the body called {}; compile its file with `ferry c++` and link it statically, or run the "
                             "loop on the host",
                             is_virtual ? "a virtual function of a class that Ferry has not seen"
                                        : "through a pointer to a function that Ferry has not seen"));
  return made;
}

bool fold_dispatch(llvm::CallBase& call) {
  auto* address = llvm::dyn_cast<llvm::Constant>(call.getArgOperand(0));
  if (address == nullptr) return false;
  const llvm::Function& dispatcher = *call.getCalledFunction();
  const call_family family = family_of(dispatcher);
  llvm::Function* target = family.class_id != nullptr
                               ? function_at(address, family.slot, call.getDataLayout())
                               : llvm::dyn_cast<llvm::Function>(address->stripPointerCastsAndAliases());
  if (target == nullptr || target->getFunctionType() != type_of_targets(dispatcher)) return false;
  llvm::IRBuilder<> builder(&call);
  const std::vector<llvm::Value*> arguments(std::next(call.arg_begin()), call.arg_end());
  replace(call, call_target(builder, *target, arguments));
  return true;
}

}  // namespace ferry::compiler
