#include "compiler/lower/points_to.hpp"

#include <llvm/ADT/PostOrderIterator.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/GetElementPtrTypeIterator.h>
#include <llvm/IR/IntrinsicInst.h>

#include <numeric>

#include "compiler/flatten/resolve_pointers.hpp"
#include "compiler/ir/markers.hpp"

namespace ferry::compiler {
namespace {

using module::offset_set;

constexpr offset_set any_offset{-offset_set::far, offset_set::far, 1, 0};

std::int64_t held_near(module::wide value) {
  return static_cast<std::int64_t>(std::clamp<module::wide>(value, -offset_set::far, offset_set::far));
}

offset_set with_phase(std::int64_t low, std::int64_t high, std::int64_t stride, std::int64_t member) {
  return {low, high, stride, stride == 0 ? low : (member % stride + stride) % stride};
}

offset_set exactly(std::int64_t offset) { return with_phase(held_near(offset), held_near(offset), 0, 0); }

offset_set sum_of(const offset_set& a, const offset_set& b) {
  const auto end = [](std::int64_t x, std::int64_t y, std::int64_t far) {
    return x == far || y == far ? far : held_near(x + y);
  };
  return with_phase(end(a.low, b.low, -offset_set::far), end(a.high, b.high, offset_set::far),
                    std::gcd(a.stride, b.stride), a.phase + b.phase);
}

offset_set union_of(const offset_set& a, const offset_set& b) {
  return with_phase(std::min(a.low, b.low), std::max(a.high, b.high),
                    std::gcd(std::gcd(a.stride, b.stride), a.phase - b.phase), a.phase);
}

/// `count` is the length of the array that the index is into, or zero.
offset_set offsets_of_index(const llvm::Value& index, std::int64_t stride, std::int64_t count,
                            const llvm::DataLayout& layout) {
  if (const auto* constant = llvm::dyn_cast<llvm::ConstantInt>(&index))
    return exactly(held_near(module::wide{constant->getSExtValue()} * stride));
  if (const auto* select = llvm::dyn_cast<llvm::SelectInst>(&index);
      select != nullptr && llvm::isa<llvm::Constant>(select->getTrueValue())) {
    return union_of(offsets_of_index(*select->getTrueValue(), stride, count, layout),
                    offsets_of_index(*select->getFalseValue(), stride, count, layout));
  }
  if (stride == 0 || bits_of(&index) > 64) return stride == 0 ? offset_set{} : any_offset;
  const llvm::KnownBits bits = llvm::computeKnownBits(&index, layout);
  const std::int64_t step = stride << std::min(bits.countMinTrailingZeros(), 12U);
  // An array of one element may stand for as many as were allocated.
  if (count > 1) return with_phase(0, held_near(module::wide{count - 1} * stride), step, 0);
  constexpr std::uint64_t few = 256;
  if (bits.getMaxValue().ult(few))
    return with_phase(0, static_cast<std::int64_t>(bits.getMaxValue().getZExtValue()) * stride, step, 0);
  return with_phase(-offset_set::far, offset_set::far, step, 0);
}

offset_set offsets_of_step(const llvm::GEPOperator& step, const llvm::DataLayout& layout) {
  offset_set total;
  const llvm::Type* outer = nullptr;
  for (auto at = llvm::gep_type_begin(step); at != llvm::gep_type_end(step); outer = at.getIndexedType(), ++at) {
    if (llvm::StructType* record = at.getStructTypeOrNull()) {
      const std::uint64_t member = llvm::cast<llvm::ConstantInt>(at.getOperand())->getZExtValue();
      total =
          sum_of(total, exactly(static_cast<std::int64_t>(layout.getStructLayout(record)->getElementOffset(member))));
      continue;
    }
    const auto count =
        static_cast<std::int64_t>(outer != nullptr && outer->isArrayTy() ? outer->getArrayNumElements() : 0);
    total = sum_of(total,
                   offsets_of_index(*at.getOperand(), static_cast<std::int64_t>(at.getSequentialElementStride(layout)),
                                    count, layout));
  }
  return total;
}

pointer_targets moved_by(pointer_targets targets, const offset_set& distance) {
  for (auto& [base, offsets] : targets.bases) offsets = sum_of(offsets, distance);
  return targets;
}

/// How an operation with a constant moves an address. Programs keep tags in a pointer's low bits.
offset_set offsets_of_operation(const llvm::Instruction& at) {
  const auto* constant = at.isBinaryOp() ? llvm::dyn_cast<llvm::ConstantInt>(at.getOperand(1)) : nullptr;
  if (constant == nullptr || constant->getBitWidth() != 64) return any_offset;
  const std::int64_t number = constant->getSExtValue();
  constexpr std::int64_t widest_tag = 63;
  if (at.getOpcode() == llvm::Instruction::Add) return exactly(number);
  if (at.getOpcode() == llvm::Instruction::And && number < 0 && ~number <= widest_tag)
    return with_phase(-~number, 0, 1, 0);
  if (at.getOpcode() == llvm::Instruction::Or && number >= 0 && number <= widest_tag)
    return with_phase(0, number, 1, 0);
  return any_offset;
}

bool may_overlap(const offset_set& a, std::int64_t a_size, const offset_set& b, std::int64_t b_size) {
  if (a.high + a_size <= b.low || b.high + b_size <= a.low) return false;
  const std::int64_t period = std::gcd(a.stride, b.stride);
  if (period == 0) return true;
  const std::int64_t ahead = ((b.phase - a.phase) % period + period) % period;
  return ahead < a_size || period - ahead < b_size;
}

}  // namespace

bool is_own_base(const llvm::Value& base) {
  if (const auto* global = llvm::dyn_cast<llvm::GlobalVariable>(&base))
    return is_local_array(*global) || global->hasAttribute(table_attribute);
  return llvm::isa<llvm::AllocaInst, llvm::Argument>(base) || is_marker(base, marker::allocate);
}

bool is_link(const llvm::Value& base) {
  return llvm::isa<llvm::Instruction>(base) && !is_own_base(base) && !source_number(base);
}

bool pointer_targets::is_own() const {
  return llvm::all_of(bases, [](const auto& each) { return is_own_base(*each.first); });
}

points_to::points_to(const loop_code& loop, llvm::Function& function) : loop_(loop) {
  const llvm::ReversePostOrderTraversal<llvm::Function*> order(&function);
  llvm::copy_if(all_accesses(function), std::back_inserter(integer_stores_), [](const memory_access& each) {
    return each.writes() && !each.type->isPointerTy() && !each.type->isFPOrFPVectorTy() &&
           !llvm::isa<llvm::AllocaInst>(llvm::getUnderlyingObject(each.pointer()));
  });
  for (; std::exchange(has_changed_, false); ++round_) {
    for (llvm::BasicBlock* block : order) {
      for (llvm::Instruction& at : *block) {
        const pointer_targets found = compute(at);
        if (!found.bases.empty())
          has_changed_ |= merge(values_[&at], found, llvm::isa<llvm::PHINode, llvm::LoadInst>(at));
      }
    }
  }
}

pointer_targets points_to::of(llvm::Value* value) const {
  if (const auto* step = llvm::dyn_cast<llvm::GEPOperator>(value);
      step != nullptr && llvm::isa<llvm::Constant>(value)) {
    const auto* global = llvm::dyn_cast<llvm::GlobalValue>(llvm::getUnderlyingObject(value));
    return global != nullptr ? moved_by(of(step->getOperand(0)), offsets_of_step(*step, global->getDataLayout()))
                             : pointer_targets{};
  }
  if (const auto* folded = llvm::dyn_cast<llvm::ConstantExpr>(value); folded != nullptr && folded->isCast())
    return of(folded->getOperand(0));
  pointer_targets found;
  if (llvm::isa<llvm::GlobalVariable, llvm::AllocaInst>(value) || source_number(*value) ||
      is_marker(*value, marker::allocate) || (llvm::isa<llvm::Argument>(value) && value->getType()->isPointerTy())) {
    found.bases[value] = {};
    return found;
  }
  return values_.lookup(value);
}

/// A bound that still moves after some rounds is taken to go on for ever.
bool points_to::merge(pointer_targets& into, const pointer_targets& more, bool widens) const {
  constexpr int patient_rounds = 4;
  bool changed = !into.is_address && more.is_address;
  into.is_address |= more.is_address;
  for (const auto& [base, offsets] : more.bases) {
    const auto [known, is_new] = into.bases.insert({base, offsets});
    offset_set both = union_of(known->second, offsets);
    if (widens && round_ >= patient_rounds) {
      if (both.low < known->second.low) both.low = -offset_set::far;
      if (both.high > known->second.high) both.high = offset_set::far;
    }
    changed |= is_new || both != known->second;
    known->second = both;
  }
  return changed;
}

/// Only outside the iteration. Two loads of one field are taken to lead to the same objects.
bool points_to::may_meet(const pointer_targets& a, std::int64_t a_size, const pointer_targets& b, std::int64_t b_size,
                         int depth) const {
  const auto are_alike = [&](llvm::Value* one, llvm::Value* other) {
    if (one == other || (source_number(*one) && source_number(*one) == source_number(*other))) return true;
    constexpr int deepest = 3;
    auto* first = llvm::dyn_cast<llvm::LoadInst>(one);
    auto* second = llvm::dyn_cast<llvm::LoadInst>(other);
    return first != nullptr && second != nullptr && depth < deepest &&
           may_meet(of(first->getPointerOperand()), sizeof(void*), of(second->getPointerOperand()), sizeof(void*),
                    depth + 1);
  };
  return llvm::any_of(a.bases, [&](const auto& one) {
    return !is_own_base(*one.first) && llvm::any_of(b.bases, [&](const auto& other) {
      return may_overlap(one.second, a_size, other.second, b_size) && are_alike(one.first, other.first);
    });
  });
}

bool points_to::may_be_overwritten(const memory_access& load) const {
  const pointer_targets place = of(load.pointer());
  return llvm::any_of(integer_stores_, [&](const memory_access& store) {
    return may_meet(place, load.size(), of(store.pointer()), store.size());
  });
}

bool points_to::may_hold_pointers(const llvm::Value& base) const {
  if (const auto* global = llvm::dyn_cast<llvm::GlobalVariable>(&base)) return !is_table(*global);
  const auto source = source_number(base);
  if (!source) return is_link(base);
  const int type = loop_.source(*source).type;
  return type == none || loop_.description().types[type].size == 0 || loop_.description().types[type].holds_pointers;
}

pointer_targets points_to::access(const memory_access& code) {
  const pointer_targets place = of(code.pointer());
  const bool is_pointer = code.type->isPointerTy();
  const bool may_be_pointer = is_pointer || (code.type->isIntOrIntVectorTy() && code.size() >= 8) ||
                              code.at->hasMetadata(copy_metadata) || code.type->isAggregateType();
  const pointer_targets stored = code.writes() ? of(code.stored) : pointer_targets{};
  pointer_targets loaded{.is_address = true};
  for (const auto& [base, offsets] : place.bases) {
    if (llvm::isa<llvm::AllocaInst>(base) || is_marker(*base, marker::allocate)) {
      if (!stored.bases.empty()) {
        kept_value& kept = contents_[base].insert({code.at, {offsets, code.size()}}).first->second;
        has_changed_ |=
            std::exchange(kept.at, union_of(kept.at, offsets)) != kept.at || merge(kept.value, stored, false);
      }
      if (!code.reads() || !may_be_pointer) continue;
      for (const auto& [store, kept] : contents_[base]) {
        if (may_overlap(kept.at, kept.size, offsets, code.size())) merge(loaded, kept.value, false);
      }
      continue;
    }
    if (code.writes() && is_pointer) {
      stores_pointers_outside_ |= !is_own_base(*base);
      pointer_targets outlasting = stored;
      outlasting.bases.remove_if([](const auto& each) { return is_own_base(*each.first); });
      has_changed_ |= merge(stored_outside_, outlasting, false);
    }
    if (code.reads() && may_be_pointer && (is_pointer || may_hold_pointers(*base))) {
      loaded.bases.insert({code.at, {}});
      if (is_pointer) merge(loaded, stored_outside_, false);
    }
  }
  // What a copy has put there may come from other pointers than those that the place started with.
  for (const memory_access& store :
       loaded.bases.contains(code.at) ? llvm::ArrayRef(integer_stores_) : llvm::ArrayRef<memory_access>()) {
    if (!llvm::isa<llvm::LoadInst>(store.stored)) continue;
    pointer_targets copied = of(store.stored);
    copied.bases.remove_if([](const auto& each) { return is_own_base(*each.first); });
    if (!copied.bases.empty() && may_meet(place, code.size(), of(store.pointer()), store.size()))
      merge(loaded, copied, false);
  }
  return loaded;
}

pointer_targets points_to::compute(llvm::Instruction& at) {
  if (const auto code = as_access(at)) return access(*code);
  if (const auto* step = llvm::dyn_cast<llvm::GEPOperator>(&at))
    return moved_by(of(step->getOperand(0)), offsets_of_step(*step, at.getDataLayout()));
  if (auto* copy = llvm::dyn_cast<llvm::MemTransferInst>(&at)) {
    // Any word may go anywhere. Copies are expanded before links are listed, so this need not be sharp.
    pointer_targets copied;
    for (const auto& [base, offsets] : of(copy->getRawSource()).bases) {
      for (const auto& [store, kept] : contents_[base]) merge(copied, kept.value, false);
      if (may_hold_pointers(*base)) copied.bases.insert({copy, {}});
    }
    for (const auto& [base, offsets] : of(copy->getRawDest()).bases)
      has_changed_ |= merge(contents_[base].insert({copy, {any_offset, 1}}).first->second.value, copied, false);
    return {};
  }
  if (is_marker(at, marker::dynamic_object) || is_marker(at, marker::virtual_base)) {
    pointer_targets found = of(at.getOperand(0));
    const std::size_t before = found.bases.size();
    found.bases.remove_if([](const auto& each) { return !is_own_base(*each.first); });
    if (found.bases.size() < before) found.bases.insert({&at, {}});
    return found;
  }
  if (is_marker(at, marker::counted)) return of(at.getOperand(0));
  const bool carries =
      at.getType()->isPtrOrPtrVectorTy() || at.getType()->isIntOrIntVectorTy() || at.getType()->isAggregateType();
  if (!carries || llvm::isa<llvm::CmpInst, llvm::AllocaInst>(at) || source_number(at) ||
      is_marker(at, marker::allocate))
    return {};

  pointer_targets found{.is_address = llvm::isa<llvm::IntToPtrInst>(at)};
  const bool is_difference = at.getOpcode() == llvm::Instruction::Sub;
  for (llvm::Value* operand : llvm::drop_end(at.operands(), is_difference ? 1 : 0)) merge(found, of(operand), false);
  const bool computes = at.isBinaryOp() || llvm::isa<llvm::CallBase>(at);
  return computes ? moved_by(std::move(found), offsets_of_operation(at)) : found;
}

}  // namespace ferry::compiler
