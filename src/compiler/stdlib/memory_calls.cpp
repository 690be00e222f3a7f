#include "compiler/stdlib/memory_calls.hpp"

#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/Module.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>

#include "compiler/ir/instructions.hpp"
#include "compiler/ir/markers.hpp"

namespace ferry::compiler {
namespace {

constexpr llvm::StringLiteral count_prefix = "ferry.count.";
constexpr llvm::StringLiteral count_definition = "ferry.counting";

bool is_of_counts(llvm::StringRef name, std::initializer_list<llvm::StringRef> endings) {
  return name.contains("St16_Sp_counted_baseI") &&
         llvm::any_of(endings, [&](llvm::StringRef ending) { return name.ends_with(ending); });
}

/// Null if the call is none of these. A program's own `operator new` serves the host alone.
llvm::Value* memory_marker(llvm::CallInst& call, llvm::StringRef name) {
  const auto is_operator = [&](llvm::StringRef start, llvm::StringRef endings) {
    llvm::StringRef rest = name;
    if (!rest.consume_front(start)) return false;
    rest.consume_back("RKSt9nothrow_t");
    rest.consume_back("St11align_val_t");
    return rest.empty() || rest == endings;
  };
  llvm::Value* usual = llvm::ConstantInt::get(call.getContext(), llvm::APInt(64, alignof(std::max_align_t)));
  if (name == "malloc" || is_operator("_Znwm", "") || is_operator("_Znam", "")) {
    return insert_marker(call, marker::allocate,
                         {call.getArgOperand(0), name.contains("align_val") ? call.getArgOperand(1) : usual});
  }
  if (name == "aligned_alloc" || name == "memalign")
    return insert_marker(call, marker::allocate, {call.getArgOperand(1), call.getArgOperand(0)});
  if (name == "free" || is_operator("_ZdlPv", "m") || is_operator("_ZdaPv", "m"))
    return insert_marker(call, marker::deallocate, {call.getArgOperand(0)});
  return name == "malloc_usable_size" ? insert_marker(call, marker::size_of, {call.getArgOperand(0)}) : nullptr;
}

llvm::Function* declare_count_change(llvm::Function& real) {
  llvm::FunctionCallee callee =
      real.getParent()->getOrInsertFunction((count_prefix + real.getName()).str(), real.getFunctionType());
  auto* declared = llvm::cast<llvm::Function>(callee.getCallee());
  declared->setDoesNotThrow();
  declared->setWillReturn();
  declared->setOnlyAccessesInaccessibleMemOrArgMem();
  return declared;
}

}  // namespace

void mark_memory_calls(llvm::Function& function, llvm::StringRef hosts_name) {
  if (is_of_counts(hosts_name, {"_M_get_use_countEv", "_M_add_ref_lock_nothrowEv"}))
    insert_marker(*function.getEntryBlock().getTerminator(), marker::reads_count, {});
  const bool is_owner =
      hosts_name.starts_with("_ZNSt14__shared_countI") || hosts_name.starts_with("_ZNSt12__weak_countI");
  if (is_owner && (hosts_name.ends_with("D1Ev") || hosts_name.ends_with("D2Ev")))
    insert_marker(*function.getEntryBlock().getTerminator(), marker::ends_owner, {function.getArg(0)});
  for (llvm::LoadInst* load : all_of_kind<llvm::LoadInst>(function)) {
    if (load->getPointerOperand()->getName() == "__libc_single_threaded")
      replace(*load, llvm::Constant::getNullValue(load->getType()));
  }
  for (llvm::CallInst* call : all_of_kind<llvm::CallInst>(function)) {
    llvm::Function* callee = call->getCalledFunction();
    if (callee == nullptr) continue;
    const llvm::StringRef name = callee->getName();
    if (llvm::Value* marked = memory_marker(*call, name)) {
      replace(*call, marked);
    } else if (!callee->isDeclaration() && !hosts_name.empty() &&
               is_of_counts(name, {"_M_add_ref_copyEv", "10_M_releaseEv", "_M_weak_add_refEv", "_M_weak_releaseEv"})) {
      call->setCalledFunction(declare_count_change(*callee));
    }
  }
}

bool changes_count(const llvm::Function& function) { return function.getName().starts_with(count_prefix); }

llvm::Function* define_count_change(llvm::Function& declared) {
  llvm::Module& module = *declared.getParent();
  auto* made =
      llvm::Function::Create(declared.getFunctionType(), llvm::GlobalValue::InternalLinkage, count_definition, module);
  llvm::IRBuilder<> builder(llvm::BasicBlock::Create(module.getContext(), "", made));
  llvm::Instruction* end = builder.CreateRetVoid();
  llvm::Value* counts = insert_marker(*end, marker::counted, {made->getArg(0)});
  builder.SetInsertPoint(end);
  builder.SetInsertPoint(llvm::SplitBlockAndInsertIfThen(builder.CreateIsNotNull(counts), end, false));
  builder.CreateCall(module.getFunction(declared.getName().drop_front(count_prefix.size())), {counts});
  return made;
}

}  // namespace ferry::compiler
