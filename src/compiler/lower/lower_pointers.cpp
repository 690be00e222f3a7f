#include "compiler/lower/lower_pointers.hpp"

#include <llvm/ADT/PostOrderIterator.h>
#include <llvm/IR/GetElementPtrTypeIterator.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>

#include "compiler/flatten/resolve_pointers.hpp"
#include "compiler/ir/choices.hpp"
#include "compiler/ir/failures.hpp"
#include "compiler/ir/refusal.hpp"
#include "compiler/lower/follow_links.hpp"
#include "compiler/lower/origins.hpp"
#include "compiler/lower/points_to.hpp"

namespace ferry::compiler {
namespace {

using llvm::Instruction;
using llvm::Value;

constexpr llvm::StringLiteral array_metadata = "ferry.array";

/// Which origin, and how far into it. For an address (see provenance) the tag is null, and the offset counts from zero.
struct lowered {
  Value* tag = nullptr;
  Value* offset = nullptr;
};

void unfold_constant_expressions(llvm::Function& function) {
  std::vector<Instruction*> pending = all_of_kind<Instruction>(function);
  llvm::DenseMap<Value*, Instruction*> unfolded;
  while (!pending.empty()) {
    Instruction* at = pending.back();
    pending.pop_back();
    for (llvm::Use& operand : at->operands()) {
      auto* folded = llvm::dyn_cast<llvm::ConstantExpr>(operand);
      if (folded == nullptr) continue;
      Instruction* made = llvm::isa<llvm::PHINode>(at) ? unfolded.lookup(folded) : nullptr;  // one value for each edge
      if (made == nullptr) {
        made = unfolded[folded] = folded->getAsInstruction();
        made->insertBefore(&function.getEntryBlock().front());
        pending.push_back(made);
      }
      operand = made;
    }
  }
}

/// The constant offset at which the first index known only at run time enters an array.
std::optional<std::int64_t> first_indexed_array(Value* pointer) {
  std::vector<llvm::GetElementPtrInst*> steps;
  while (auto* step = llvm::dyn_cast<llvm::GetElementPtrInst>(pointer)) {
    steps.push_back(step);
    pointer = step->getPointerOperand();
  }
  if (!source_number(*pointer)) return std::nullopt;
  std::int64_t offset = 0;
  for (llvm::GetElementPtrInst* step : llvm::reverse(steps)) {
    const auto [constant, size] = leading_offset(*step);
    offset += constant;
    if (!step->hasAllConstantIndices()) return size > 0 ? std::optional(offset) : std::nullopt;
  }
  return std::nullopt;
}

bool is_named_on_host(const Value* value) {
  const auto* variable = llvm::dyn_cast_or_null<llvm::GlobalVariable>(value);
  if (variable == nullptr) return llvm::isa_and_present<llvm::Function>(value);
  return !variable->hasAttribute(table_attribute) && !variable->isThreadLocal() && !is_local_array(*variable);
}

void check_access(const origin_analysis& origins, const memory_access& access) {
  if (origins.of(access.pointer()).origins.empty()) {
    throw refusal(*access.at,
                  "this pointer was made from an integer, so Ferry cannot tell where it leads; keep it as a "
                  "pointer, or store an index");
  }
  if (access.type->isPointerTy() && access.reads() && access.writes())
    throw refusal(*access.at, "a device has no atomic pointers; use an atomic index");
}

/// A choice among targets has ways that no call takes, and some of those use a pointer that can only be null.
void fail_at_null_pointers(llvm::Function& function) {
  const origin_analysis origins(function);
  std::vector<memory_access> accesses = all_accesses(function);
  llvm::erase_if(accesses, [&](const memory_access& access) {
    const provenance found = origins.of(access.pointer());
    return !found.origins.empty() || found.is_from_data || found.names_constant ||
           (found.is_address && !found.may_be_null);
  });
  for (const memory_access& access : accesses)
    replace_by_failure(*access.at, "the body followed a null pointer; test it first");
}

class pointer_lowering {
 public:
  pointer_lowering(loop_code& loop, llvm::Function& function)
      : loop_(loop), function_(function), origins_(function), ir_(function.getContext()) {}

  void run() {
    std::vector<Instruction*> original;
    for (llvm::BasicBlock* block : llvm::ReversePostOrderTraversal<llvm::Function*>(&function_)) {
      for (Instruction& at : *block) original.push_back(&at);
    }
    for (Instruction* at : original) {
      if (const auto access = as_access(*at)) check_access(origins_, *access);
      uses_host_addresses_ |= meets_hosts_pointer(*at);
    }
    std::vector<std::pair<Instruction*, Value*>> replaced;
    for (Instruction* at : original) {
      ir_.SetInsertPoint(at);
      if (is_origin(*at)) continue;
      const auto access = as_access(*at);
      if (at->getType()->isPointerTy()) {
        const lowered value = access ? lowered{nullptr, lower_access(*access)} : lower_value(*at);
        values_[at] = value;
        replaced.emplace_back(at, nullptr);
      } else if (Value* value = access ? lower_access(*access) : lower_use(*at)) {
        replaced.emplace_back(at, value);
      }
    }
    for (Instruction* at : original) {
      if (auto* phi = llvm::dyn_cast<llvm::PHINode>(at); phi != nullptr && phi->getType()->isPointerTy()) connect(*phi);
    }
    // Handles, because one replacement may be the very instruction that another replaces.
    std::vector<llvm::WeakTrackingVH> values;
    values.reserve(replaced.size());
    for (const auto& [old, value] : replaced) {
      values.emplace_back(value ? value : llvm::PoisonValue::get(old->getType()));
    }
    for (std::size_t k = 0; k < replaced.size(); ++k) {
      if (!replaced[k].first->use_empty()) replaced[k].first->replaceAllUsesWith(values[k]);
      replaced[k].first->eraseFromParent();
    }
  }

 private:
  /// Whether a constant's address meets one from the host, as in `material == &glass`, or goes to the host.
  bool meets_hosts_pointer(Instruction& at) const {
    const auto names_constant = [](const provenance& from) {
      return from.names_constant || llvm::any_of(from.origins, is_named_on_host);
    };
    const auto is_hosts = [](const provenance& from) {
      return from.is_from_data ||
             llvm::any_of(from.origins, [](const Value* origin) { return source_number(*origin).has_value(); });
    };
    if (const auto access = as_access(at)) {
      const provenance place = origins_.of(access->pointer());
      const auto source = source_number(*access->origin());
      return (source && loop_.source(*source).is_linked()) ||
             (access->writes() && is_hosts(place) && names_constant(origins_.of(access->stored)));
    }
    if (!llvm::is_contained(
            std::array<unsigned, 4>{Instruction::ICmp, Instruction::Sub, Instruction::Add, Instruction::Xor},
            at.getOpcode()))
      return false;
    provenance both = origins_.of(at.getOperand(0));
    both.merge(origins_.of(at.getOperand(1)));
    return names_constant(both) && is_hosts(both);
  }

  std::optional<int> source_with_address_of(Value* origin) {
    if (uses_host_addresses_ && is_named_on_host(origin))
      return loop_.source_for(*llvm::cast<llvm::GlobalValue>(origin));
    return source_number(*origin);
  }

  llvm::ConstantInt* tag_of(Value* origin) {
    return ir_.getInt32(tags_.try_emplace(origin, tags_.size() + 1).first->second);
  }

  Value* base_address(Value* origin) {
    if (const auto source = source_with_address_of(origin)) {
      return loop_.value_of(function_, {.kind = module::scalar_kind::address, .source = *source});
    }
    return ir_.getInt64(tag_of(origin)->getZExtValue() << host_address_bits);
  }

  Value* extent(Value* origin) {
    if (const auto source = source_with_address_of(origin)) {
      return loop_.value_of(function_, {.kind = module::scalar_kind::extent, .source = *source});
    }
    return ir_.getInt64(std::numeric_limits<std::uint32_t>::max());
  }

  lowered of(Value* pointer) {
    if (is_origin(*pointer)) return {tag_of(pointer), ir_.getInt64(0)};
    if (llvm::isa<llvm::ConstantPointerNull, llvm::UndefValue>(pointer)) return {ir_.getInt32(0), ir_.getInt64(0)};
    // A function, or a constant that holds pointers and is read as linked data.
    if (llvm::isa<llvm::Constant>(pointer)) return {nullptr, base_address(pointer)};
    return values_.at(pointer);
  }

  Value* address_of(Value* pointer) {
    const lowered value = of(pointer);
    if (value.tag == nullptr) return value.offset;
    const provenance from = origins_.of(pointer);
    Value* base = ir_.getInt64(0);
    for (Value* origin : from.origins) {
      const bool is_default = origin == from.origins.front() && !from.may_be_null;
      Value* own = base_address(origin);
      base = is_default ? own : ir_.CreateSelect(ir_.CreateICmpEQ(value.tag, tag_of(origin)), own, base);
    }
    return ir_.CreateAdd(base, value.offset);
  }

  /// `pointer`, in the form that `merged` has.
  lowered like(Value* merged, Value* pointer) {
    return origins_.of(merged).is_address ? lowered{nullptr, address_of(pointer)} : of(pointer);
  }

  Value* offset_of(llvm::GetElementPtrInst& step, Value* offset) {
    const llvm::DataLayout& layout = function_.getDataLayout();
    const bool no_wrap = step.isInBounds();
    for (auto at = llvm::gep_type_begin(step); at != llvm::gep_type_end(step); ++at) {
      Value* term = nullptr;
      if (llvm::StructType* record = at.getStructTypeOrNull()) {
        const std::uint64_t member = llvm::cast<llvm::ConstantInt>(at.getOperand())->getZExtValue();
        term = ir_.getInt64(layout.getStructLayout(record)->getElementOffset(member));
      } else {
        term = ir_.CreateMul(ir_.CreateSExtOrTrunc(at.getOperand(), ir_.getInt64Ty()),
                             ir_.getInt64(at.getSequentialElementStride(layout)), "", false, no_wrap);
      }
      offset = ir_.CreateAdd(offset, term, "", false, no_wrap);
    }
    return offset;
  }

  lowered lower_value(Instruction& at) {
    if (auto* step = llvm::dyn_cast<llvm::GetElementPtrInst>(&at)) {
      const lowered base = of(step->getPointerOperand());
      return {base.tag, offset_of(*step, base.offset)};
    }
    if (llvm::isa<llvm::PHINode>(at)) {
      return {origins_.of(&at).is_address ? nullptr : ir_.CreatePHI(ir_.getInt32Ty(), 2),
              ir_.CreatePHI(ir_.getInt64Ty(), 2)};
    }
    if (auto* select = llvm::dyn_cast<llvm::SelectInst>(&at)) {
      const lowered a = like(select, select->getTrueValue());
      const lowered b = like(select, select->getFalseValue());
      return {a.tag == nullptr ? nullptr : ir_.CreateSelect(select->getCondition(), a.tag, b.tag),
              ir_.CreateSelect(select->getCondition(), a.offset, b.offset)};
    }
    if (llvm::isa<llvm::IntToPtrInst>(at)) return {nullptr, ir_.CreateZExt(at.getOperand(0), ir_.getInt64Ty())};
    if (llvm::isa<llvm::FreezeInst>(at)) return of(at.getOperand(0));
    throw refusal(at, "a device cannot compute this pointer; use an index into a container");
  }

  void connect(llvm::PHINode& phi) {
    const lowered merged = values_.at(&phi);
    llvm::DenseMap<llvm::BasicBlock*, lowered> by_block;
    for (const llvm::Use& in : phi.incoming_values()) {
      llvm::BasicBlock* block = phi.getIncomingBlock(in);
      ir_.SetInsertPoint(block->getTerminator());
      const lowered value = by_block.try_emplace(block, like(&phi, in)).first->second;
      if (merged.tag != nullptr) llvm::cast<llvm::PHINode>(merged.tag)->addIncoming(value.tag, block);
      llvm::cast<llvm::PHINode>(merged.offset)->addIncoming(value.offset, block);
    }
  }

  bool share_one_origin(Value* a, Value* b) {
    provenance both = origins_.of(a);
    both.merge(origins_.of(b));
    return both.origins.size() == 1 && !both.is_address && !both.may_be_null;
  }

  /// A pointer that an instruction uses as a number.
  Value* lower_use(Instruction& at) {
    if (llvm::isa<llvm::PtrToIntInst>(at)) return ir_.CreateZExtOrTrunc(address_of(at.getOperand(0)), at.getType());
    auto* compare = llvm::dyn_cast<llvm::ICmpInst>(&at);
    if (compare == nullptr || !compare->getOperand(0)->getType()->isPointerTy()) return nullptr;
    Value* a = compare->getOperand(0);
    Value* b = compare->getOperand(1);
    if (share_one_origin(a, b)) return ir_.CreateICmp(compare->getSignedPredicate(), of(a).offset, of(b).offset);
    Value* left = address_of(a);
    return ir_.CreateICmp(compare->getPredicate(), left, address_of(b));
  }

  Instruction* access_origin(const memory_access& access, Value* origin, Value* stored) {
    const lowered pointer = of(access.pointer());
    Value* offset = pointer.tag != nullptr ? pointer.offset : ir_.CreateSub(pointer.offset, base_address(origin));
    Instruction* step = ir_.Insert(llvm::GetElementPtrInst::Create(ir_.getInt8Ty(), origin, {offset}));
    if (const auto array = first_indexed_array(access.pointer())) {
      step->setMetadata(array_metadata,
                        llvm::MDNode::get(ir_.getContext(), llvm::ConstantAsMetadata::get(ir_.getInt64(*array))));
    }
    Instruction* copy = ir_.Insert(access.at->clone());
    copy->setDebugLoc(access.at->getDebugLoc());
    copy->setOperand(access.pointer_operand, step);
    if (access.type->isPointerTy() && access.writes()) copy->setOperand(0, stored);
    if (access.type->isPointerTy() && access.reads()) {
      copy->mutateType(ir_.getInt64Ty());
      for (const char* of_pointers : {"nonnull", "align", "dereferenceable", "dereferenceable_or_null"})
        copy->setMetadata(of_pointers, nullptr);
    }
    return copy;
  }

  Value* points_into(Value* pointer, Value* origin) {
    const lowered value = of(pointer);
    if (value.tag != nullptr) return ir_.CreateICmpEQ(value.tag, tag_of(origin));
    Value* inside = ir_.CreateSub(value.offset, base_address(origin));
    return ir_.CreateICmpULT(inside, extent(origin));
  }

  Value* lower_access(const memory_access& access) {
    Value* stored = access.writes() && access.type->isPointerTy() ? address_of(access.stored) : nullptr;
    auto origins = origins_.of(access.pointer()).origins.takeVector();
    if (is_kept_to_own_memory(*access.at))
      llvm::erase_if(origins, [](const Value* origin) { return !is_own_base(*origin); });
    if (of(access.pointer()).tag == nullptr) {
      // An address is told by the extent that it lies in. A raw pointer has none, so it gets what the others leave.
      const auto is_raw = [&](const Value* origin) {
        const auto source = source_number(*origin);
        return source && loop_.source(*source).is_raw();
      };
      const auto raw = std::ranges::find_if(origins, is_raw);
      if (raw != origins.end()) std::rotate(raw, raw + 1, origins.end());
    }
    return dispatch(access, origins, stored);
  }

  Value* dispatch(const memory_access& access, llvm::ArrayRef<Value*> origins, Value* stored) {
    if (origins.size() == 1) return access_origin(access, origins.front(), stored);
    Instruction* join = &*ir_.GetInsertPoint();
    Instruction* if_first = nullptr;
    Instruction* otherwise = nullptr;
    llvm::SplitBlockAndInsertIfThenElse(points_into(access.pointer(), origins.front()), join, &if_first, &otherwise);
    ir_.SetInsertPoint(if_first);
    Value* first = access_origin(access, origins.front(), stored);
    ir_.SetInsertPoint(otherwise);
    Value* other = dispatch(access, origins.drop_front(), stored);
    ir_.SetInsertPoint(join);
    if (first->getType()->isVoidTy()) return first;
    llvm::PHINode* merged = ir_.CreatePHI(first->getType(), 2);
    merged->addIncoming(first, if_first->getParent());
    merged->addIncoming(other, otherwise->getParent());
    return merged;
  }

  loop_code& loop_;
  llvm::Function& function_;
  origin_analysis origins_;
  llvm::IRBuilder<> ir_;
  llvm::DenseMap<Value*, lowered> values_;
  llvm::DenseMap<Value*, unsigned> tags_;
  bool uses_host_addresses_ = false;  ///< for constants and functions; else theirs are made up, and cost no parameter
};

}  // namespace

void lower_pointers(loop_code& loop, llvm::Function& function) {
  unfold_constant_expressions(function);
  gather_parameters(function);
  fail_at_null_pointers(function);
  pointer_lowering(loop, function).run();
  gather_parameters(function);
}

std::optional<std::int64_t> indexed_array(const memory_access& access) {
  const auto* step = llvm::dyn_cast<llvm::GetElementPtrInst>(access.pointer());
  const llvm::MDNode* note = step != nullptr ? step->getMetadata(array_metadata) : nullptr;
  if (note == nullptr) return std::nullopt;
  return llvm::mdconst::extract<llvm::ConstantInt>(note->getOperand(0))->getSExtValue();
}

}  // namespace ferry::compiler
