#include "compiler/analysis/effects.hpp"

#include <llvm/ADT/SetVector.h>
#include <llvm/IR/IntrinsicInst.h>

#include "compiler/flatten/inliner.hpp"
#include "compiler/ir/instructions.hpp"
#include "compiler/ir/refusal.hpp"

namespace ferry::compiler {
namespace {

using llvm::Value;

/// Parameters, local variables and globals that a value may lead to. Integers carry them too.
using targets = llvm::SmallSetVector<Value*, 2>;

/// Follows pointers without regard to the order of instructions, until nothing new is learnt.
class pointer_flow {
 public:
  pointer_flow(llvm::Function& function, llvm::ArrayRef<llvm::Argument*> followed) {
    for (llvm::Argument* parameter : followed) values_[parameter].insert(parameter);
    while (std::exchange(changed_, false)) {
      effects_.clear();
      for (llvm::Instruction& at : llvm::instructions(function)) visit(at);
    }
  }

  std::vector<effect> take_effects() { return std::move(effects_); }

 private:
  targets of(Value* value) const {
    if (!llvm::isa<llvm::Constant>(value)) return values_.lookup(value);
    targets found;
    if (llvm::isa<llvm::GlobalVariable>(value)) found.insert(value);
    if (const auto* folded = llvm::dyn_cast<llvm::ConstantExpr>(value)) {
      for (Value* part : folded->operands()) found.set_union(of(part));
    }
    return found;
  }

  /// Parameters may overlap each other and globals, so all of those share what is stored in them.
  targets& contents(Value* target) { return contents_[llvm::isa<llvm::AllocaInst>(target) ? target : nullptr]; }

  void flow(targets& into, const targets& from) { changed_ |= into.set_union(from); }

  /// A pointer that was in a parameter's memory from the start counts as part of that parameter.
  targets load(Value* pointer, bool may_be_pointer) {
    targets found;
    for (Value* target : of(pointer)) {
      found.set_union(contents(target));
      if (may_be_pointer && !llvm::isa<llvm::AllocaInst>(target)) found.insert(target);
    }
    return found;
  }

  void store(Value* pointer, const targets& stored) {
    for (Value* target : of(pointer)) flow(contents(target), stored);
  }

  void note(llvm::Instruction& at, const targets& touched, memory_use use, Value* pointer = nullptr,
            std::int64_t size = 0) {
    if (!use.reads && !use.writes) return;
    for (Value* target : touched) {
      auto* parameter = llvm::dyn_cast<llvm::Argument>(target);
      if (parameter != nullptr)
        effects_.push_back({&at, parameter, use, touched.size() == 1 ? pointer : nullptr, size});
    }
  }

  void visit(llvm::Instruction& at) {
    targets result;
    if (llvm::isa<llvm::AllocaInst>(at)) {
      result.insert(&at);
    } else if (const auto access = as_access(at)) {
      note(at, of(access->pointer()), {access->reads(), access->writes()}, access->pointer(), access->size());
      if (access->reads())
        result = load(access->pointer(), access->type->isPointerTy() || access->type->isAggregateType());
      if (access->writes()) store(access->pointer(), of(access->stored));
    } else if (auto* bulk = llvm::dyn_cast<llvm::MemIntrinsic>(&at)) {
      visit_bulk(*bulk);
    } else if (auto* call = llvm::dyn_cast<llvm::CallBase>(&at)) {
      result = visit_call(*call);
    } else if (llvm::isa<llvm::GetElementPtrInst>(at) && !llvm::isa<llvm::ConstantPointerNull>(at.getOperand(0))) {
      result = of(at.getOperand(0));
    } else if (!llvm::isa<llvm::CmpInst>(at)) {
      for (Value* operand : at.operands()) result.set_union(of(operand));
    }
    if (!result.empty()) flow(values_[&at], result);
  }

  void visit_bulk(llvm::MemIntrinsic& bulk) {
    const auto* length = llvm::dyn_cast<llvm::ConstantInt>(bulk.getLength());
    const auto touch = [&](Value* pointer, memory_use use) {
      note(bulk, of(pointer), use, length != nullptr ? pointer : nullptr,
           length != nullptr ? length->getSExtValue() : 0);
    };
    if (auto* copy = llvm::dyn_cast<llvm::MemTransferInst>(&bulk)) {
      touch(copy->getRawSource(), {.reads = true});
      store(copy->getRawDest(), load(copy->getRawSource(), true));
    }
    touch(bulk.getRawDest(), {.writes = true});
  }

  targets visit_call(llvm::CallBase& call) {
    const llvm::StringRef name = builtin_name(call);
    const bool is_known = builtin_use(name, 0).has_value();
    targets result;
    targets handed_over;
    for (const auto [number, argument] : llvm::enumerate(call.args())) {
      const llvm::Type& type = *argument->getType();
      const bool is_number = type.isIntOrIntVectorTy() || type.isFPOrFPVectorTy();
      if (is_number || call.getType()->isPointerTy()) result.set_union(of(argument));
      if (is_known) {
        if (!is_number) note(call, of(argument), builtin_use(name, number).value_or(memory_use{}));
      } else if (!call.doesNotAccessMemory() && !call.onlyAccessesInaccessibleMemory()) {
        handed_over.set_union(of(argument));
      }
    }
    if (handed_over.empty()) return result;

    // Code that is out of sight may do anything with all that it can reach.
    for (std::size_t k = 0; k < handed_over.size(); ++k) handed_over.set_union(contents(handed_over[k]));
    note(call, handed_over, {.reads = true, .writes = !call.onlyReadsMemory()});
    for (Value* target : handed_over) flow(contents(target), handed_over);
    result.set_union(handed_over);
    return result;
  }

  llvm::DenseMap<Value*, targets> values_;
  llvm::DenseMap<Value*, targets> contents_;
  std::vector<effect> effects_;
  bool changed_ = true;
};

}  // namespace

llvm::Function& copy_for_analysis(llvm::Function& original, optimizer& passes) {
  inliner calls(passes);
  llvm::Function& copy = *calls.copy_for_device(original);
  try {
    // A constant may name a further callee.
    while (calls.inline_calls(copy)) passes.drop_dead_branches(copy);
  } catch (const refusal&) {  // NOLINT(bugprone-empty-catch): too large, so the other calls stay out of sight
  }
  passes.drop_dead_branches(copy);
  return copy;
}

std::vector<effect> find_effects(llvm::Function& function, llvm::ArrayRef<llvm::Argument*> followed) {
  return pointer_flow(function, followed).take_effects();
}

}  // namespace ferry::compiler
