#include "plugin/openmp/hooks.hpp"

#include <llvm/IR/Module.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>
#include <llvm/Transforms/Utils/Cloning.h>

#include "compiler/ir/instructions.hpp"
#include "plugin/openmp/match_folds.hpp"

namespace ferry::compiler {
namespace {

llvm::Function* new_hook(llvm::Function& beside, llvm::StringRef name, llvm::ArrayRef<llvm::Type*> parameters) {
  llvm::LLVMContext& context = beside.getContext();
  llvm::Function* hook =
      llvm::Function::Create(llvm::FunctionType::get(llvm::Type::getVoidTy(context), parameters, false),
                             llvm::GlobalValue::InternalLinkage, "ferry.openmp." + name, beside.getParent());
  llvm::BasicBlock::Create(context, "", hook);
  return hook;
}

llvm::Value* add(llvm::IRBuilder<>& ir, llvm::Value* left, llvm::Value* right) {
  return left->getType()->isIntegerTy() ? ir.CreateAdd(left, right) : ir.CreateFAdd(left, right);
}

llvm::Value* is_set(llvm::IRBuilder<>& ir, llvm::Value* value, const fold_slots& slots) {
  return ir.CreateIsNotNull(ir.CreateLoad(ir.getInt8Ty(), byte_at(ir, value, slots.is_set)));
}

void store_if(llvm::IRBuilder<>& ir, llvm::Value* condition, llvm::Type* type, llvm::Value* from, llvm::Value* to) {
  llvm::Value* taken = ir.CreateLoad(type, from);
  ir.CreateStore(ir.CreateSelect(condition, taken, ir.CreateLoad(type, to)), to);
}

/// Copies the loop's whole function, which keeps its lines right, and then leaves only the body within reach.
class iteration_writer {
 public:
  iteration_writer(const worksharing_loop& loop, const loop_closure& closure)
      : loop_(loop), closure_(closure), original_(*loop.header->getParent()), ir_(original_.getContext()) {}

  llvm::Function* write() {
    // The runtime keeps a collapsed nest on the host if one of its loops is too long for 32 bits.
    std::vector<llvm::Type*> parameters(1 + loop_.rank(),
                                        loop_.rank() == 1 ? loop_.counter->getType() : ir_.getInt32Ty());
    parameters[0] = ir_.getPtrTy();
    if (!closure_.slots().empty()) parameters.push_back(ir_.getPtrTy());
    hook_ = new_hook(original_, "iteration", parameters);
    ir_.SetInsertPoint(&hook_->front());
    closure_.read(ir_, hook_->getArg(0), [&](llvm::Value* input, llvm::Value* own) { replaced_[input] = own; });
    for (const auto& [each, slots] : llvm::zip(closure_.variables().folds, closure_.slots())) start_fold(each, slots);
    replaced_[loop_.counter] = llvm::PoisonValue::get(loop_.counter->getType());
    for (std::size_t k = 0; k < loop_.rank(); ++k) {
      replaced_[loop_.rank() == 1 ? loop_.counter : loop_.digits[k]] =
          ir_.CreateSExt(hook_->getArg(1 + k), loop_.counter->getType());
    }
    copy_body();
    return hook_;
  }

 private:
  void start_fold(const fold& each, const fold_slots& slots) {
    llvm::Value* value = std::prev(hook_->arg_end());
    llvm::Value* start = byte_at(ir_, hook_->getArg(0), static_cast<std::int64_t>(closure_.layout().value_begin));
    for (const auto& [variable, slot] : llvm::zip(each.variables, slots.variables)) {
      llvm::Value* own = byte_at(ir_, value, slot);
      if (each.made == fold::kind::clause) {
        // In a local variable, the compiler can follow where a partial result goes.
        llvm::AllocaInst* local = ir_.CreateAlloca(variable.type);
        local->setAlignment(variable.place->getAlign());
        partials_.emplace_back(local, std::exchange(own, local));
      }
      replaced_[variable.place] = own;
      if (each.made == fold::kind::clause || (each.made == fold::kind::extreme && slot == slots.variables.front())) {
        ir_.CreateMemCpy(own, variable.place->getAlign(), byte_at(ir_, start, slot), variable.place->getAlign(),
                         original_.getDataLayout().getTypeStoreSize(variable.type));
      } else {
        // Adding a positive zero would change a negative one.
        ir_.CreateStore(variable.type->isFloatingPointTy() ? llvm::ConstantFP::getNegativeZero(variable.type)
                                                           : llvm::Constant::getNullValue(variable.type),
                        own);
      }
    }
    if (slots.is_set == none) return;
    llvm::Value* flag = byte_at(ir_, value, slots.is_set);
    ir_.CreateStore(ir_.getInt8(0), flag);
    for (llvm::StoreInst* store : accesses_in<llvm::StoreInst>(loop_, *each.variables.front().place))
      flagged_stores_.emplace_back(store, flag);
  }

  void copy_body() {
    llvm::ValueToValueMapTy copies;
    for (llvm::Argument& each : original_.args()) {
      llvm::Value* own = replaced_.lookup(&each);
      copies[&each] = own != nullptr ? own : llvm::PoisonValue::get(each.getType());
    }
    llvm::SmallVector<llvm::ReturnInst*> returns;
    llvm::CloneFunctionInto(hook_, &original_, copies, llvm::CloneFunctionChangeType::LocalChangesOnly, returns);
    hook_->setAttributes(llvm::AttributeList().addFnAttributes(
        hook_->getContext(), llvm::AttrBuilder(hook_->getContext(), original_.getAttributes().getFnAttrs())));
    hook_->setLinkage(llvm::GlobalValue::InternalLinkage);

    llvm::BranchInst* entry = ir_.CreateBr(llvm::cast<llvm::BasicBlock>(copies[loop_.body.front()]));
    for (llvm::AllocaInst* local : closure_.variables().locals)
      llvm::cast<llvm::Instruction>(copies[local])->moveBefore(entry);
    for (const auto& [store, flag] : flagged_stores_)
      llvm::IRBuilder<>(llvm::cast<llvm::Instruction>(copies[store])).CreateStore(ir_.getInt8(1), flag);
    llvm::BasicBlock* end = llvm::BasicBlock::Create(hook_->getContext(), "", hook_);
    ir_.SetInsertPoint(end);
    for (const auto& [local, slot] : partials_)
      ir_.CreateMemCpy(slot, local->getAlign(), local, local->getAlign(),
                       original_.getDataLayout().getTypeStoreSize(local->getAllocatedType()));
    ir_.CreateRetVoid();
    auto* header = llvm::cast<llvm::BasicBlock>(copies[loop_.header]);
    for (llvm::BasicBlock* block : loop_.body) {
      llvm::Instruction* last = llvm::cast<llvm::BasicBlock>(copies[block])->getTerminator();
      if (llvm::is_contained(llvm::successors(last), header)) last->setMetadata(llvm::LLVMContext::MD_loop, nullptr);
      last->replaceSuccessorWith(header, end);
    }
    for (const auto& [input, own] : replaced_) {
      if (!llvm::isa<llvm::Argument>(input)) copies[input]->replaceAllUsesWith(own);
    }
    llvm::EliminateUnreachableBlocks(*hook_);
  }

  const worksharing_loop& loop_;
  const loop_closure& closure_;
  llvm::Function& original_;
  llvm::IRBuilder<> ir_;
  llvm::Function* hook_ = nullptr;
  llvm::MapVector<llvm::Value*, llvm::Value*> replaced_;
  std::vector<std::pair<llvm::StoreInst*, llvm::Value*>> flagged_stores_;
  std::vector<std::pair<llvm::AllocaInst*, llvm::Value*>> partials_;  ///< with their places in the value
};

/// The addresses of the partial results in `value`, as the list that Clang's `combine` takes. Arrays get a null.
llvm::Value* list_of_addresses(llvm::IRBuilder<>& ir, const worksharing_loop& loop, const fold& partials,
                               const fold_slots& slots, llvm::Value* value) {
  llvm::Value* list = ir.CreateAlloca(llvm::ArrayType::get(ir.getPtrTy(), loop.partials.size()));
  for (const auto& [k, place] : llvm::enumerate(loop.partials)) {
    const auto folded = std::ranges::find(partials.variables, place, &thread_variable::place);
    llvm::Value* address = folded != partials.variables.end()
                               ? byte_at(ir, value, slots.variables[folded - partials.variables.begin()])
                               : llvm::Constant::getNullValue(ir.getPtrTy());
    ir.CreateStore(address, ir.CreateConstInBoundsGEP1_64(ir.getPtrTy(), list, k));
  }
  return list;
}

/// Clang's function that combines two lists, with each array taken to be empty. It compares pointers for nothing else.
llvm::Function* without_arrays(llvm::Function& combine) {
  llvm::ValueToValueMapTy unused;
  llvm::Function* copy = llvm::CloneFunction(&combine, unused);
  for (llvm::ICmpInst* test : all_of_kind<llvm::ICmpInst>(*copy)) {
    if (test->getOperand(0)->getType()->isPointerTy()) replace(*test, llvm::ConstantInt::getTrue(test->getContext()));
  }
  return copy;
}

/// The later value wins where the later iteration would have replaced the earlier one's.
void choose_later(llvm::IRBuilder<>& ir, const fold& each, const fold_slots& slots, llvm::Value* left,
                  llvm::Value* right) {
  llvm::Value* wins = is_set(ir, right, slots);
  if (each.made == fold::kind::extreme) {
    const auto extreme = [&](llvm::Value* value) {
      return ir.CreateLoad(each.variables.front().type, byte_at(ir, value, slots.variables.front()));
    };
    llvm::Value* later = extreme(right);
    wins = ir.CreateAnd(wins, ir.CreateCmp(each.replaces, later, extreme(left)));
  }
  for (const auto& [variable, slot] : llvm::zip(each.variables, slots.variables)) {
    llvm::Value* from = byte_at(ir, right, slot);
    store_if(ir, wins, variable.type, from, byte_at(ir, left, slot));
  }
  llvm::Value* from = byte_at(ir, right, slots.is_set);
  store_if(ir, wins, ir.getInt8Ty(), from, byte_at(ir, left, slots.is_set));
}

llvm::Function* write_combine(const worksharing_loop& loop, const loop_closure& closure) {
  llvm::IRBuilder<> ir(loop.header->getContext());
  llvm::Function* hook = new_hook(*loop.header->getParent(), "combine", {ir.getPtrTy(), ir.getPtrTy(), ir.getPtrTy()});
  ir.SetInsertPoint(&hook->front());
  llvm::Value* left = hook->getArg(1);
  llvm::Value* right = hook->getArg(2);
  for (const auto& [each, slots] : llvm::zip(closure.variables().folds, closure.slots())) {
    if (each.made == fold::kind::clause) {
      ir.CreateCall(without_arrays(*loop.combine),
                    {list_of_addresses(ir, loop, each, slots, left), list_of_addresses(ir, loop, each, slots, right)});
    } else if (each.made == fold::kind::sum) {
      llvm::Type* type = each.variables.front().type;
      llvm::Value* total = byte_at(ir, left, slots.variables.front());
      llvm::Value* earlier = ir.CreateLoad(type, total);
      ir.CreateStore(add(ir, earlier, ir.CreateLoad(type, byte_at(ir, right, slots.variables.front()))), total);
    } else {
      choose_later(ir, each, slots, left, right);
    }
  }
  ir.CreateRetVoid();
  return hook;
}

}  // namespace

std::vector<llvm::Function*> write_hooks(const worksharing_loop& loop, const loop_closure& closure) {
  llvm::Function* iteration = iteration_writer(loop, closure).write();
  if (closure.slots().empty()) return {iteration};
  llvm::Type* pointer = iteration->getArg(0)->getType();
  llvm::Function* finish = new_hook(*iteration, "finish", {pointer, pointer});
  llvm::ReturnInst::Create(finish->getContext(), &finish->front());
  return {iteration, write_combine(loop, closure), finish};
}

void take_folds(llvm::IRBuilder<>& ir, const loop_closure& closure, llvm::Value* filled) {
  llvm::Value* value = byte_at(ir, filled, static_cast<std::int64_t>(closure.layout().value_begin));
  for (const auto& [each, slots] : llvm::zip(closure.variables().folds, closure.slots())) {
    for (const auto& [variable, slot] : llvm::zip(each.variables, slots.variables)) {
      const auto [place, type] = variable;
      llvm::Value* result = byte_at(ir, value, slot);
      if (each.made == fold::kind::clause) {
        ir.CreateMemCpy(place, place->getAlign(), result, place->getAlign(),
                        place->getDataLayout().getTypeStoreSize(type));
      } else if (each.made == fold::kind::sum) {
        llvm::Value* earlier = ir.CreateLoad(type, place);
        ir.CreateStore(add(ir, earlier, ir.CreateLoad(type, result)), place);
      } else {
        store_if(ir, is_set(ir, value, slots), type, result, place);
      }
    }
  }
}

}  // namespace ferry::compiler
