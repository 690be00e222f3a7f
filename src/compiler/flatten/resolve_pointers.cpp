#include "compiler/flatten/resolve_pointers.hpp"

#include <llvm/ADT/PostOrderIterator.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/Module.h>

#include <map>
#include <set>

#include "compiler/ir/choices.hpp"

namespace ferry::compiler {
namespace {

using module::extent_kind;
using module::scalar_kind;

constexpr std::int64_t pointer_size = 8;

/// The value of one load. Fields that hold pointers never change, so a load from a choice of addresses is that
/// choice of values.
class field_load {
 public:
  field_load(loop_code& loop, llvm::LoadInst& load) : loop_(loop), load_(load) {}

  llvm::Value* resolve() {
    llvm::Type* loaded = load_.getType();
    if (!(loaded->isPointerTy() || loaded->isIntegerTy(64)) || load_.isAtomic()) return nullptr;
    return is_resolvable(load_.getPointerOperand(), 0) ? build(load_.getPointerOperand(), 0) : nullptr;
  }

 private:
  using address = std::pair<llvm::Value*, std::int64_t>;

  bool is_known_field(int source, std::int64_t offset) const {
    const place part = loop_.part_of(source, offset);
    if (part.found == nullptr || (offset - part.begin) % pointer_size != 0) return false;
    const type_kind kind = part.found->kind;
    return kind == type_kind::pointer || kind == type_kind::reference || kind == type_kind::container;
  }

  bool is_resolvable(llvm::Value* pointer, std::int64_t offset) {
    constexpr std::size_t most_addresses = 4096;
    if (!seen_.emplace(pointer, offset).second) return true;
    if (seen_.size() > most_addresses) return false;
    if (const auto source = source_number(*pointer)) return is_known_field(*source, offset);
    if (llvm::isa<llvm::ConstantPointerNull, llvm::UndefValue>(pointer)) return true;
    if (auto* select = llvm::dyn_cast<llvm::SelectInst>(pointer)) {
      return is_resolvable(select->getTrueValue(), offset) && is_resolvable(select->getFalseValue(), offset);
    }
    if (auto* phi = llvm::dyn_cast<llvm::PHINode>(pointer)) {
      // Met again at another offset, it steps through memory.
      if (!open_phis_.insert(phi).second) return false;
      const bool all = llvm::all_of(phi->incoming_values(), [&](llvm::Value* in) { return is_resolvable(in, offset); });
      open_phis_.erase(phi);
      return all;
    }
    auto* step = llvm::dyn_cast<llvm::GetElementPtrInst>(pointer);
    const auto parts = step != nullptr ? split(*step) : std::nullopt;
    return parts && is_resolvable(step->getPointerOperand(), offset + parts->constant, parts->choices);
  }

  bool is_resolvable(llvm::Value* base, std::int64_t offset, llvm::ArrayRef<choice> choices) {
    if (choices.empty()) return is_resolvable(base, offset);
    return llvm::all_of(llvm::seq(choices.front().count), [&](std::int64_t k) {
      return is_resolvable(base, offset + k * choices.front().stride, choices.drop_front());
    });
  }

  llvm::Value* build(llvm::Value* pointer, std::int64_t offset) {
    if (llvm::isa<llvm::Constant>(pointer)) return llvm::PoisonValue::get(load_.getType());
    if (const auto known = built_.find({pointer, offset}); known != built_.end()) return known->second;
    auto* made = llvm::cast<llvm::Instruction>(pointer);
    llvm::IRBuilder<> builder(made);
    if (auto* phi = llvm::dyn_cast<llvm::PHINode>(pointer)) {
      llvm::PHINode* merged = builder.CreatePHI(load_.getType(), phi->getNumIncomingValues());
      built_[{pointer, offset}] = merged;
      for (const llvm::Use& in : phi->incoming_values()) {
        merged->addIncoming(build(in, offset), phi->getIncomingBlock(in));
      }
      return merged;
    }
    llvm::Value* value = nullptr;
    if (const auto source = source_number(*pointer)) {
      value = build_field(builder, *source, offset);
    } else if (auto* select = llvm::dyn_cast<llvm::SelectInst>(pointer)) {
      llvm::Value* if_true = build(select->getTrueValue(), offset);
      value = builder.CreateSelect(select->getCondition(), if_true, build(select->getFalseValue(), offset));
    } else {
      auto* step = llvm::cast<llvm::GetElementPtrInst>(pointer);
      const split_offset parts = split(*step).value_or(split_offset{});
      value = choose(builder, offset + parts.constant, parts.choices,
                     [&](std::int64_t chosen) { return build(step->getPointerOperand(), chosen); });
    }
    return built_[{pointer, offset}] = value;
  }

  llvm::Value* build_field(llvm::IRBuilder<>& builder, int parent, std::int64_t offset) {
    llvm::Function& function = *load_.getFunction();
    const place holder = loop_.part_of(parent, offset);
    const type& held = *holder.found;
    const std::int64_t inside = offset - holder.begin;
    llvm::Value* value = nullptr;
    if (inside == held.data_offset || held.extent == extent_kind::end_pointer) {
      const int source = loop_.source_behind(parent, holder);
      llvm::Value* distance = builder.getInt64(held.shift);
      if (inside != held.data_offset) {
        distance = loop_.value_of(function, {.kind = scalar_kind::distance, .source = source, .offset = offset});
      }
      value = builder.CreatePtrAdd(loop_.address_of(function, source), distance);
    } else {
      value = loop_.value_of(function, {.source = parent, .offset = offset, .name = loop_.name_of(parent, holder)});
    }
    return builder.CreateBitOrPointerCast(value, load_.getType());
  }

  loop_code& loop_;
  llvm::LoadInst& load_;
  std::set<address> seen_;
  std::set<llvm::PHINode*> open_phis_;
  std::map<address, llvm::Value*> built_;
};

/// One of the fixed places that a pointer chooses among, all of which hold the same type.
std::optional<std::pair<int, std::int64_t>> first_alternative(llvm::Value* pointer) {
  constexpr int most_steps = 16;
  std::int64_t offset = 0;
  for (int steps = 0; steps < most_steps; ++steps) {
    if (const auto source = source_number(*pointer)) return std::pair(*source, offset);
    auto* step = llvm::dyn_cast<llvm::GetElementPtrInst>(pointer);
    if (const auto parts = step != nullptr ? split(*step) : std::nullopt) {
      offset += parts->constant;
      pointer = step->getPointerOperand();
    } else if (llvm::isa<llvm::SelectInst, llvm::PHINode>(pointer)) {
      pointer = std::prev(llvm::cast<llvm::User>(pointer)->op_end())->get();
    } else {
      break;
    }
  }
  return std::nullopt;
}

/// Copies an object's pointers with loads of their own, which can then be resolved.
bool split_copy(loop_code& loop, llvm::MemTransferInst& copy) {
  const auto from = first_alternative(copy.getRawSource());
  const auto* length = llvm::dyn_cast<llvm::ConstantInt>(copy.getLength());
  if (!from || length == nullptr || loop.source(from->first).has_elements) return false;

  const auto [source, start] = *from;
  const byte_range copied{start, start + length->getSExtValue()};
  llvm::IRBuilder<> builder(&copy);
  const auto at = [&](llvm::Value* base, std::int64_t offset) {
    return builder.CreateInBoundsPtrAdd(base, builder.getInt64(offset - copied.begin));
  };
  const auto aligned = [&](llvm::MaybeAlign whole, std::int64_t offset) {
    return llvm::commonAlignment(whole.valueOrOne(), offset - copied.begin);
  };
  std::int64_t done = copied.begin;
  const auto copy_up_to = [&](std::int64_t end) {
    if (end == done) return;
    builder.CreateMemCpy(at(copy.getRawDest(), done), aligned(copy.getDestAlign(), done), at(copy.getRawSource(), done),
                         aligned(copy.getSourceAlign(), done), end - done);
  };
  for (const byte_range& held : pointer_fields(loop.description(), loop.source(source).type)) {
    if (held.begin < done || held.end > copied.end || held.size() % pointer_size != 0) continue;
    copy_up_to(held.begin);
    for (done = held.begin; done < held.end; done += pointer_size) {
      llvm::Value* word = builder.CreateAlignedLoad(builder.getInt64Ty(), at(copy.getRawSource(), done),
                                                    aligned(copy.getSourceAlign(), done));
      builder.CreateAlignedStore(word, at(copy.getRawDest(), done), aligned(copy.getDestAlign(), done));
    }
  }
  if (done == copied.begin) return false;
  copy_up_to(copied.end);
  copy.eraseFromParent();
  return true;
}

using global_filter = llvm::function_ref<bool(const llvm::GlobalVariable&)>;

bool mentions(const llvm::Value* value, global_filter wanted) {
  if (const auto* global = llvm::dyn_cast<llvm::GlobalVariable>(value)) {
    return !global->isThreadLocal() && !is_table(*global) && !is_local_array(*global) && wanted(*global);
  }
  const auto* folded = llvm::dyn_cast<llvm::ConstantExpr>(value);
  return folded != nullptr &&
         llvm::any_of(folded->operands(), [&](const llvm::Value* part) { return mentions(part, wanted); });
}

llvm::Value* with_sources(loop_code& loop, llvm::Value* constant, llvm::Instruction& before, global_filter wanted) {
  if (!mentions(constant, wanted)) return constant;
  if (auto* global = llvm::dyn_cast<llvm::GlobalVariable>(constant)) {
    return loop.address_of(*before.getFunction(), loop.source_for(*global));
  }
  llvm::Instruction* unfolded = llvm::cast<llvm::ConstantExpr>(constant)->getAsInstruction();
  unfolded->insertBefore(&before);
  for (llvm::Use& operand : unfolded->operands()) operand = with_sources(loop, operand, *unfolded, wanted);
  return unfolded;
}

bool resolve_globals(loop_code& loop, llvm::Function& function, global_filter wanted) {
  llvm::DenseMap<llvm::Value*, llvm::Value*> replaced;
  for (llvm::Instruction& at : llvm::instructions(function)) {
    for (llvm::Use& operand : at.operands()) {
      if (!mentions(operand, wanted)) continue;
      llvm::Value*& value = replaced[operand];
      if (value == nullptr) value = with_sources(loop, operand, function.getEntryBlock().front(), wanted);
      operand = value;
    }
  }
  return !replaced.empty();
}

}  // namespace

bool is_table(const llvm::GlobalVariable& global) {
  constexpr std::uint64_t largest_table = 4096;
  return global.isConstant() && global.hasDefinitiveInitializer() && !global.getInitializer()->needsRelocation() &&
         (global.hasAttribute(table_attribute) ||
          global.getDataLayout().getTypeAllocSize(global.getValueType()) <= largest_table);
}

bool resolve_constants(loop_code& loop, llvm::Function& function) {
  return resolve_globals(loop, function, [&](const llvm::GlobalVariable& global) {
    return loop.description().globals.contains(global_key(global.getName()));
  });
}

bool resolve_pointers(loop_code& loop, llvm::Function& function) {
  bool changed = resolve_globals(loop, function, [](const llvm::GlobalVariable& global) {
    return !global.isConstant() || !global.hasDefinitiveInitializer() || !global.getInitializer()->needsRelocation();
  });
  for (llvm::Instruction& at : llvm::make_early_inc_range(llvm::instructions(function))) {
    if (auto* copy = llvm::dyn_cast<llvm::MemTransferInst>(&at)) changed |= split_copy(loop, *copy);
  }
  // In this order, one pass follows a chain of pointers to its end.
  for (llvm::BasicBlock* block : llvm::ReversePostOrderTraversal<llvm::Function*>(&function)) {
    for (llvm::Instruction& at : llvm::make_early_inc_range(*block)) {
      auto* load = llvm::dyn_cast<llvm::LoadInst>(&at);
      if (load == nullptr) continue;
      llvm::Value* value = field_load(loop, *load).resolve();
      if (value == nullptr) continue;
      load->replaceAllUsesWith(value);
      load->eraseFromParent();
      changed = true;
    }
  }
  return changed;
}

}  // namespace ferry::compiler
