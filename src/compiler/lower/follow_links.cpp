#include "compiler/lower/follow_links.hpp"

#include <llvm/ADT/EquivalenceClasses.h>
#include <llvm/Analysis/LoopInfo.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>
#include <llvm/Transforms/Utils/LoopUtils.h>

#include "compiler/flatten/resolve_pointers.hpp"
#include "compiler/ir/every_trip.hpp"
#include "compiler/ir/failures.hpp"
#include "compiler/ir/markers.hpp"
#include "compiler/ir/refusal.hpp"
#include "compiler/lower/points_to.hpp"

namespace ferry::compiler {
namespace {

using llvm::Instruction;
using llvm::Value;
using module::link_kind;
using module::offset_set;

constexpr llvm::StringLiteral own_memory_metadata = "ferry.own";
constexpr llvm::StringLiteral number_metadata = "ferry.number";

/// A link of the manifest, while its ends are still bases.
struct found_link {
  link_kind kind;
  Value* from;
  bool is_from_source;
  offset_set at;
  Value* to;
  llvm::GlobalValue* vtable = nullptr;
  std::int64_t vtable_place = 0;
};

/// Sorts the bases of linked accesses into pointees: those that one pointer may choose among mostly become one.
class link_finder {
 public:
  link_finder(loop_code& loop, llvm::Function& function) : loop_(loop), targets_(loop, function) {
    for (const memory_access& access : all_accesses(function)) {
      if (!needs_links(targets_.of(access.pointer()))) continue;
      linked_.push_back(access);
      for (const auto& [base, offsets] : shared_bases(access.pointer())) {
        add_base(*base);
        reaches_[base] = hull(reaches_.lookup(base), {offsets.low, offsets.high + access.size()});
      }
    }
    // A list may start at an element of an array. Its other nodes must not be taken for arrays too.
    for (const memory_access& access : linked_) {
      std::array<Value*, 2> firsts{};
      for (const auto& [base, offsets] : shared_bases(access.pointer())) {
        Value*& first = firsts.at(module::pointee{none, reaches_.lookup(base)}.is_bounded() ? 0 : 1);
        pointees_.unionSets(first = first != nullptr ? first : base, base);
      }
    }
    merge_twins();
  }

  const points_to& targets() const { return targets_; }
  const std::vector<memory_access>& linked_accesses() const { return linked_; }
  bool is_followed(Value& base) const { return bases_.contains(&base); }
  /// Whether the hook loads a pointer that it follows from what this pointer points to.
  bool holds_links(Value* pointer) const {
    return llvm::any_of(shared_bases(pointer), [&](const auto& each) {
      return llvm::any_of(links_, [&](const found_link& link) {
        return link.from == each.first || (!link.is_from_source && pointees_.isEquivalent(link.from, each.first));
      });
    });
  }

  /// Adds the pointees and the links to the manifest.
  void publish() {
    if (linked_.empty()) return;
    // An object keeps its buffer when its class becomes known.
    llvm::EquivalenceClasses<Value*> buffers = pointees_;
    for (const found_link& each : links_) {
      if (each.kind != link_kind::pointer && !each.is_from_source) buffers.unionSets(each.from, each.to);
    }
    for (const memory_access& access : linked_) {
      const auto choices = shared_bases(access.pointer());
      for (const auto& [base, offsets] : choices) buffers.unionSets(choices.front().first, base);
    }
    // Each buffer is a parameter of the kernel, and there is room for few.
    constexpr unsigned most_buffers = 16;
    if (buffers.getNumClasses() > most_buffers) {
      for (Value* base : bases_) buffers.unionSets(bases_.front(), base);
    }
    module::module& code = loop_.result();
    llvm::DenseMap<Value*, int> source_of_buffer;
    for (Value* base : bases_) {
      const auto [source, is_new] = source_of_buffer.try_emplace(buffers.getLeaderValue(base));
      if (is_new) source->second = loop_.add_linked_source(name_of(*base));
      sources_[base] = source->second;
      const auto [number, is_first] = numbers_.try_emplace(pointees_.getLeaderValue(base), code.pointees.size());
      if (is_first) code.pointees.push_back({loop_.publish_source(source->second)});
      byte_range& reach = code.pointees[number->second].reach;
      reach = hull(reach, reaches_.lookup(base));
    }
    for (const found_link& each : links_) {
      const module::link made{
          .kind = each.kind,
          .source = each.is_from_source ? loop_.publish_source(source_of(*each.from)) : none,
          .from = each.is_from_source ? none : number_of(each.from),
          .at = each.at,
          .to = number_of(each.to),
          .vtable = each.vtable != nullptr ? loop_.publish_source(loop_.source_for(*each.vtable)) : none,
          .vtable_place = each.vtable_place,
          .starts_vector = starts_vector(each)};
      if (!llvm::is_contained(code.links, made)) code.links.push_back(made);
    }
  }

  /// After publish().
  int linked_source_for(const memory_access& access) const {
    const auto choices = shared_bases(access.pointer());
    const auto leads_there = [&](const found_link& each) {
      return llvm::any_of(choices, [&](const auto& choice) { return pointees_.isEquivalent(each.to, choice.first); });
    };
    if (llvm::none_of(links_, leads_there)) {
      throw refusal(*access.at,
                    "this pointer was handed on by another iteration, so Ferry cannot tell where it leads; hand on an "
                    "index instead");
    }
    return sources_.at(choices.front().first);
  }

 private:
  int number_of(Value* base) const { return numbers_.at(pointees_.getLeaderValue(base)); }
  int source_of(Value& base) {
    const auto source = source_number(base);
    return source ? *source : loop_.source_for(llvm::cast<llvm::GlobalValue>(base));
  }

  std::vector<std::pair<Value*, offset_set>> shared_bases(Value* pointer) const {
    std::vector<std::pair<Value*, offset_set>> found;
    llvm::copy_if(targets_.of(pointer).bases, std::back_inserter(found),
                  [](const auto& each) { return !is_own_base(*each.first); });
    return found;
  }

  bool needs_links(const pointer_targets& pointer) const {
    int raw = 0;
    for (const auto& [base, offsets] : pointer.bases) {
      const auto* global = llvm::dyn_cast<llvm::GlobalVariable>(base);
      if (is_link(*base) ||
          (global != nullptr && !is_own_base(*global) && !is_table(*global) && !global->isThreadLocal()))
        return true;
      const auto source = source_number(*base);
      raw += source && loop_.source(*source).is_raw() ? 1 : 0;
    }
    // An address is told by the extent that it lies in, and a raw pointer has none.
    return pointer.is_address && raw > 1;
  }

  void add_base(Value& base) {
    if (!bases_.insert(&base)) return;
    pointees_.insert(&base);
    if (!is_link(base)) {
      loop_.note_second_name(source_of(base));
      links_.push_back({link_kind::same, &base, true, {}, &base});
      return;
    }
    auto& made = llvm::cast<Instruction>(base);
    if (const auto load = as_access(made)) {
      const bool is_linked = needs_links(targets_.of(load->pointer()));
      for (auto [from, offsets] : shared_bases(load->pointer())) {
        if (load->size() != sizeof(void*)) offsets = {offsets.low - 7, offsets.high + load->size() - 1, 1, 0};
        add_link({link_kind::pointer, from, !is_linked, offsets, &base});
      }
    } else if (is_marker(made, marker::virtual_base)) {
      const std::int64_t place = llvm::cast<llvm::ConstantInt>(made.getOperand(2))->getSExtValue();
      for (const auto& [from, offsets] : shared_bases(made.getOperand(1)))
        add_link({link_kind::virtual_base, from, false, offsets, &base, nullptr, place});
    } else {
      for (Value* vtable : llvm::drop_begin(llvm::cast<llvm::CallInst>(made).args())) {
        // A vtable is never loaded through, so it is never a source by now.
        const auto [table, place] = shared_bases(vtable).front();
        for (const auto& [from, offsets] : shared_bases(made.getOperand(0)))
          add_link({link_kind::same, from, false, offsets, &base, llvm::cast<llvm::GlobalValue>(table), place.low});
      }
    }
  }

  void add_link(const found_link& link) {
    if (!link.is_from_source) add_base(*link.from);
    links_.push_back(link);
  }

  bool is_indexed(Value* base) const {
    return llvm::any_of(reaches_, [&](const auto& each) {
      return pointees_.isEquivalent(each.first, base) && !module::pointee{none, each.second}.is_bounded();
    });
  }

  /// Loads of one field lead to the same objects, which the runtime then visits once.
  void merge_twins() {
    const auto is_same_field = [&](const found_link& a, const found_link& b) {
      return std::tie(a.kind, a.is_from_source, a.at, a.vtable, a.vtable_place) ==
                 std::tie(b.kind, b.is_from_source, b.at, b.vtable, b.vtable_place) &&
             (a.is_from_source ? source_of(*a.from) == source_of(*b.from) : pointees_.isEquivalent(a.from, b.from));
    };
    for (bool has_merged = true; std::exchange(has_merged, false);) {
      for (const auto [count, link] : llvm::enumerate(links_)) {
        for (const found_link& other : llvm::ArrayRef(links_).take_front(count)) {
          if (!is_same_field(link, other) || pointees_.isEquivalent(link.to, other.to) ||
              (!link.is_from_source && is_indexed(link.to) != is_indexed(other.to)))
            continue;
          pointees_.unionSets(link.to, other.to);
          has_merged = true;
        }
      }
    }
  }

  bool starts_vector(const found_link& link) {
    if (!link.is_from_source || link.kind != link_kind::pointer) return false;
    const int held = loop_.source(source_of(*link.from)).type;
    const std::int64_t size = held != none ? loop_.description().types[held].size : 0;
    if (size == 0 || link.at.stride % size != 0) return false;
    const std::int64_t offset = (link.at.phase % size + size) % size;
    const place part = part_at(loop_.description(), held, offset);
    return part.found != nullptr && part.found->kind == type_kind::container &&
           part.found->extent == module::extent_kind::end_pointer && part.begin + part.found->data_offset == offset;
  }

  /// That of the captured data from which it is reached.
  std::string name_of(Value& base) {
    llvm::SmallSetVector<Value*, 8> earlier;
    earlier.insert(&base);
    for (std::size_t k = 0; k < earlier.size(); ++k) {
      for (const found_link& each : links_) {
        if (each.to != earlier[k]) continue;
        if (!each.is_from_source) {
          earlier.insert(each.from);
          continue;
        }
        const int source = source_of(*each.from);
        const bool is_member = each.kind == link_kind::pointer && each.at.stride == 0;
        const std::string name = loop_.name_of(source, is_member ? loop_.part_of(source, each.at.low) : place{});
        return name.empty() ? "this" : name;
      }
    }
    return {};
  }

  loop_code& loop_;
  const points_to targets_;
  std::vector<memory_access> linked_;
  llvm::SetVector<Value*> bases_;
  llvm::EquivalenceClasses<Value*> pointees_;
  llvm::DenseMap<Value*, byte_range> reaches_;
  std::vector<found_link> links_;
  llvm::DenseMap<Value*, int> numbers_;  ///< of the pointees, by their leaders
  llvm::DenseMap<Value*, int> sources_;
};

Value* is_own_address(llvm::IRBuilder<>& builder, Value* pointer) {
  return builder.CreateIsNotNull(
      builder.CreateLShr(builder.CreatePtrToInt(pointer, builder.getInt64Ty()), host_address_bits));
}

void forbid_own_pointer(const memory_access& store, const pointer_targets& stored) {
  const std::string reason =
      "the body stores a pointer to the iteration's own memory, which is gone when it ends; size containers before the "
      "loop, and store values or indices";
  if (stored.is_own()) throw refusal(*store.at, reason);
  llvm::IRBuilder<> builder(store.at);
  fail_if(is_own_address(builder, store.stored), *store.at, reason);
}

void use_linked_source(const memory_access& access, Value* source, bool may_be_own) {
  llvm::IRBuilder<> builder(access.at);
  if (may_be_own) {
    Instruction* if_own = nullptr;
    Instruction* otherwise = nullptr;
    llvm::SplitBlockAndInsertIfThenElse(is_own_address(builder, access.pointer()), access.at, &if_own, &otherwise);
    Instruction* own = access.at->clone();
    own->insertBefore(if_own);
    own->setMetadata(own_memory_metadata, llvm::MDNode::get(own->getContext(), {}));
    if (!own->getType()->isVoidTy()) {
      // The result of a compare-and-swap is a pair, of which only the members may be merged.
      const auto merge = [&](Value* from_own, Instruction& from_linked) {
        llvm::BasicBlock* join = otherwise->getSuccessor(0);
        llvm::PHINode* merged = llvm::IRBuilder<>(join, join->begin()).CreatePHI(from_own->getType(), 2);
        from_linked.replaceAllUsesWith(merged);
        merged->addIncoming(from_own, if_own->getParent());
        merged->addIncoming(&from_linked, otherwise->getParent());
      };
      if (!own->getType()->isStructTy()) merge(own, *access.at);
      for (llvm::User* user :
           own->getType()->isStructTy() ? llvm::to_vector(access.at->users()) : llvm::SmallVector<llvm::User*>()) {
        auto& member = *llvm::cast<llvm::ExtractValueInst>(user);
        member.moveBefore(otherwise);
        merge(llvm::IRBuilder<>(if_own).CreateExtractValue(own, member.getIndices()), member);
      }
    }
    access.at->moveBefore(&otherwise->getParent()->front());
    builder.SetInsertPoint(access.at);
  }
  access.at->setOperand(access.pointer_operand,
                        builder.CreatePtrAdd(source, builder.CreatePtrToInt(access.pointer(), builder.getInt64Ty())));
}

/// A store could be to any of them, for all that LLVM knows. Then a loop up to `row.size()` could not be counted.
void fix_pointers(llvm::Function& function, const std::vector<Instruction*>& loads) {
  llvm::DominatorTree dominators(function);
  llvm::LoopInfo loops(dominators);
  for (Instruction* load : loads)
    load->setMetadata(llvm::LLVMContext::MD_invariant_load, llvm::MDNode::get(load->getContext(), {}));
  for (bool has_moved = true; std::exchange(has_moved, false);) {
    for (Instruction* load : loads) {
      llvm::Loop* loop = loops.getLoopFor(load->getParent());
      if (loop == nullptr || !is_on_every_trip(*load->getParent(), *loop, dominators)) continue;
      if (loop->getLoopPreheader() == nullptr &&
          llvm::InsertPreheaderForLoop(loop, &dominators, &loops, nullptr, false) == nullptr)
        continue;
      if (!loop->makeLoopInvariant(load->getOperand(0), has_moved)) continue;
      load->moveBefore(loop->getLoopPreheader()->getTerminator());
      has_moved = true;
    }
  }
  // A vector's size is worked out from two of them.
  const auto outermost_first = loops.getLoopsInPreorder();
  for (llvm::Loop* loop : llvm::reverse(outermost_first)) {
    llvm::SmallVector<llvm::BasicBlock*> exiting;
    loop->getExitingBlocks(exiting);
    for (llvm::BasicBlock* block : exiting) {
      auto* test = llvm::dyn_cast<llvm::ICmpInst>(block->getTerminator()->getOperand(0));
      if (test == nullptr) continue;
      bool has_moved = false;
      for (Value* side : test->operand_values()) loop->makeLoopInvariant(side, has_moved);
    }
  }
}

/// Whether it is the result of arithmetic in which no address takes part.
bool is_computed_number(const Value& value, int depth = 0) {
  constexpr int deepest = 4;
  const auto* made = llvm::dyn_cast<Instruction>(&value);
  if (made == nullptr || depth == deepest) return llvm::isa<llvm::ConstantInt>(value) || depth > 0;
  if (llvm::isa<llvm::PtrToIntInst>(made) || !value.getType()->isIntegerTy()) return false;
  if (!made->isBinaryOp()) return depth > 0 || llvm::isa<llvm::CastInst>(made);
  return llvm::all_of(made->operand_values(), [&](const Value* each) { return is_computed_number(*each, depth + 1); });
}

/// Once pointers are integers, a counter in a node would pass for a link, and each call would end the last walk's use.
void mark_stores_of_numbers(llvm::Function& function) {
  for (const memory_access& access : all_accesses(function)) {
    const auto* update = llvm::dyn_cast<llvm::AtomicRMWInst>(access.at);
    const bool computes = update != nullptr && update->getOperation() != llvm::AtomicRMWInst::Xchg;
    if (access.writes() && access.type->isIntegerTy(64) && (computes || is_computed_number(*access.stored)))
      access.at->setMetadata(number_metadata, llvm::MDNode::get(function.getContext(), {}));
  }
}

bool may_have_links(llvm::Function& function) {
  return llvm::any_of(llvm::instructions(function), [](Instruction& at) {
    const auto access = as_access(at);
    return llvm::isa<llvm::IntToPtrInst>(at) || is_marker(at, marker::dynamic_object) ||
           (access &&
            (access->type->isPointerTy() || llvm::isa<llvm::Constant>(llvm::getUnderlyingObject(access->pointer()))));
  });
}

}  // namespace

void follow_links(loop_code& loop, llvm::Function& function) {
  if (!may_have_links(function)) return;
  gather_parameters(function);
  mark_stores_of_numbers(function);
  link_finder links(loop, function);
  links.publish();

  std::vector<Instruction*> pointer_loads;
  std::vector<std::pair<memory_access, pointer_targets>> escapes;
  bool changes_links = links.targets().stores_pointers_outside();
  for (const memory_access& access : all_accesses(function)) {
    const pointer_targets place = links.targets().of(access.pointer());
    const auto is_own = [](const auto& each) { return is_own_base(*each.first); };
    if (!access.writes()) {
      if (llvm::none_of(place.bases, is_own) && !access.at->isAtomic() && !access.at->isVolatile() &&
          (access.type->isPointerTy() || (links.is_followed(*access.at) && access.size() == sizeof(void*)))) {
        pointer_loads.push_back(access.at);
        changes_links |= links.targets().may_be_overwritten(access);
      }
      continue;
    }
    const pointer_targets stored = links.targets().of(access.stored);
    changes_links |= !stored.bases.empty() && links.holds_links(access.pointer());
    if (access.type->isPointerTy() && llvm::none_of(place.bases, is_own) && llvm::any_of(stored.bases, is_own))
      escapes.emplace_back(access, stored);
  }
  loop.result().changes_links |= changes_links;
  if (!changes_links && !pointer_loads.empty()) fix_pointers(function, pointer_loads);

  std::vector<std::pair<int, bool>> ways;
  for (const memory_access& access : links.linked_accesses()) {
    ways.emplace_back(links.linked_source_for(access),
                      llvm::any_of(links.targets().of(access.pointer()).bases,
                                   [](const auto& each) { return is_own_base(*each.first); }));
  }
  for (const auto& [store, stored] : escapes) forbid_own_pointer(store, stored);
  for (const auto& [access, way] : llvm::zip(links.linked_accesses(), ways))
    use_linked_source(access, loop.address_of(function, way.first), way.second);
  for (const marker kind : {marker::dynamic_object, marker::virtual_base}) {
    for (llvm::CallInst* each : all_markers(function, kind)) replace(*each, each->getArgOperand(0));
  }
}

bool may_store_pointer(const memory_access& access) {
  if (!access.writes() || access.at->hasMetadata(number_metadata)) return false;
  return access.type->isIntegerTy(64) || (access.type->isIntegerTy() && llvm::isa<llvm::LoadInst>(access.stored));
}

bool is_kept_to_own_memory(const llvm::Instruction& access) { return access.hasMetadata(own_memory_metadata); }

}  // namespace ferry::compiler
