#include "plugin/atomic_host_copy.hpp"

#include <llvm/IR/DebugInfo.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/Module.h>
#include <llvm/Transforms/Utils/Cloning.h>

#include <map>

#include "compiler/ir/instructions.hpp"
#include "compiler/lower/atomic_updates.hpp"
#include "compiler/lower/contract_as_host.hpp"
#include "compiler/lower/split_coerced_structs.hpp"

namespace ferry::compiler {
namespace {

llvm::Function* wrap_with_mask(llvm::Function& on_host) {
  llvm::IRBuilder<> builder(on_host.getContext());
  std::vector<llvm::Type*> parameters = on_host.getFunctionType()->params();
  parameters.push_back(builder.getInt64Ty());
  llvm::Function* wrapper =
      llvm::Function::Create(llvm::FunctionType::get(builder.getVoidTy(), parameters, false),
                             llvm::GlobalValue::InternalLinkage, "ferry.atomic_host", on_host.getParent());
  wrapper->addFnAttrs(llvm::AttrBuilder(on_host.getContext(), on_host.getAttributes().getFnAttrs()));
  builder.SetInsertPoint(llvm::BasicBlock::Create(on_host.getContext(), "", wrapper));
  std::vector<llvm::Value*> arguments;
  for (llvm::Argument& argument : llvm::drop_end(wrapper->args())) arguments.push_back(&argument);
  builder.CreateCall(&on_host, arguments);
  builder.CreateRetVoid();
  return wrapper;
}

/// Inlines what the device's copy has inlined. The host's may also hold recursion, and code that builds exceptions.
void inline_for_host(llvm::Function& function) {
  constexpr std::size_t most_instructions = 100'000;
  using callers = llvm::SmallVector<const llvm::Function*>;
  std::vector<std::pair<llvm::CallBase*, callers>> pending;
  for (llvm::CallBase* call : all_of_kind<llvm::CallBase>(function)) pending.emplace_back(call, callers());
  for (std::size_t size = 0; !pending.empty() && size < most_instructions;) {
    auto [call, chain] = std::move(pending.back());
    pending.pop_back();
    const llvm::Function* callee = call->getCalledFunction();
    if (callee == nullptr || callee->isDeclaration() || callee->isInterposable() || callee->isVarArg() ||
        callee->doesNotReturn() || llvm::is_contained(chain, callee))
      continue;
    llvm::InlineFunctionInfo inlined;
    if (!llvm::InlineFunction(*call, inlined).isSuccess()) continue;
    size += callee->getInstructionCount();
    chain.push_back(callee);
    for (llvm::CallBase* inner : inlined.InlinedCallSites) pending.emplace_back(inner, chain);
  }
}

}  // namespace

llvm::Function* copy_with_atomic_updates(llvm::Function& on_host, const loop_description& description,
                                         const std::vector<store_position>& updates) {
  std::map<store_position, std::uint64_t> wanted;
  for (const auto [number, position] : llvm::enumerate(updates))
    wanted[position] |= module::update{static_cast<int>(number)}.bit();

  llvm::Function* copy = wrap_with_mask(on_host);
  optimizer passes;
  // The second round takes the calls that were indirect until their pointers were folded.
  for (int round = 0; round < 2; ++round) {
    inline_for_host(*copy);
    passes.simplify(*copy);
    passes.optimize(*copy);
  }
  split_coerced_structs(*copy, passes);
  passes.scalarize_vectors(*copy);
  contract_as_host(*copy, on_host);  // or the branches would part a product from its sum

  const std::vector<found_update> found = find_updates(*copy);
  std::map<store_position, int> stores;
  std::map<store_position, int> recognized;
  for (const llvm::StoreInst* store : all_of_kind<llvm::StoreInst>(*copy))
    stores[position_of(description, *store)] += is_private(*store) ? 0 : 1;
  for (const found_update& each : found)
    recognized[position_of(description, *each.store)] += each.can_be_atomic ? 1 : 0;
  const auto is_missed = [&](const store_position& at) { return recognized[at] == 0 || recognized[at] != stores[at]; };
  if (llvm::any_of(updates, is_missed)) {
    copy->eraseFromParent();
    return nullptr;
  }
  for (const found_update& each : found) {
    const auto bits = wanted.find(position_of(description, *each.store));
    if (bits == wanted.end()) continue;
    llvm::IRBuilder<> builder(each.store);
    make_atomic_if(each, builder.CreateIsNotNull(builder.CreateAnd(copy->getArg(copy->arg_size() - 1), bits->second)));
  }
  llvm::stripDebugInfo(*copy);  // the wrapper has no scope for the lines that were inlined
  return copy;
}

}  // namespace ferry::compiler
