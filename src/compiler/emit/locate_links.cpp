#include "compiler/emit/locate_links.hpp"

#include <fmt/format.h>
#include <llvm/Analysis/LoopInfo.h>
#include <llvm/Analysis/ScalarEvolutionExpressions.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>
#include <llvm/Transforms/Utils/LoopUtils.h>
#include <llvm/Transforms/Utils/ScalarEvolutionExpander.h>

#include "compiler/analysis/footprint.hpp"
#include "compiler/ir/every_trip.hpp"
#include "compiler/ir/failures.hpp"
#include "compiler/ir/llvm_versions.hpp"
#include "compiler/ir/markers.hpp"
#include "compiler/ir/updates.hpp"

namespace ferry::compiler {
namespace {

using llvm::BasicBlock;
using llvm::Instruction;
using llvm::SCEV;
using llvm::Value;

/// Accesses that one look-up serves.
struct look_up {
  Instruction* before;
  const SCEV* start;   ///< the lowest address is this plus `range.begin`
  const SCEV* spread;  ///< and the end is this plus `range.end`, further on
  byte_range range;
  const SCEV* pointer;  ///< that the program indexes, for FERRY_CHECK
  int buffer;
  bool writes;
  std::vector<const traced_access*> served;
  /// An earlier look-up of the same object, or else this one. Its segment serves both.
  const look_up* anchor = nullptr;
  // Set once the expressions are code.
  Value* first = nullptr;
  Value* from_anchor = nullptr;
  Value* bytes = nullptr;
  Value* base = nullptr;
  Value* segment = nullptr;
  Value* distance = nullptr;
};

class link_locator {
 public:
  link_locator(loop_code& loop, llvm::Function& function)
      : loop_(loop), analysis_(function, {}), evolution_(analysis_.evolution()), dominators_(function) {}

  void add(const traced_access& access) {
    const SCEV* address = evolution_.getSCEV(access.code.offset());
    look_up wanted{.before = place_for(access),
                   .start = address,
                   .spread = evolution_.getZero(address->getType()),
                   .buffer = access.buffer,
                   .writes = access.code.writes()};
    move_out_of_loop(wanted);
    const std::int64_t constant = take_constant(wanted.start);
    wanted.range = {constant, constant + access.code.size()};
    wanted.pointer = pointer_in(wanted.start);

    const auto serves = [&](const look_up& other) {
      const bool is_covered = contains(other.range, wanted.range) && other.writes >= wanted.writes &&
                              dominators_.dominates(other.before, wanted.before);
      return other.start == wanted.start && other.spread == wanted.spread && other.buffer == wanted.buffer &&
             (is_covered || (other.before->getParent() == wanted.before->getParent() && other.writes == wanted.writes));
    };
    auto known = llvm::find_if(look_ups_, serves);
    if (known == look_ups_.end()) known = look_ups_.insert(known, wanted);
    if (known->before->getParent() == wanted.before->getParent() && wanted.before->comesBefore(known->before))
      known->before = wanted.before;
    known->range = hull(known->range, wanted.range);
    known->served.push_back(&access);
  }

  void insert_look_ups() {
    choose_anchors();
    {
      llvm::SCEVExpander expander = expander_of(evolution_, "");
      expander.disableCanonicalMode();
      for (look_up& each : look_ups_) {
        const auto code_for = [&](const SCEV* value, std::int64_t more) {
          return expander.expandCodeFor(
              evolution_.getAddExpr(value, evolution_.getConstant(value->getType(), more, true)), nullptr, each.before);
        };
        each.first = code_for(each.start, each.range.begin);
        each.from_anchor = code_for(evolution_.getMinusSCEV(first_of(each), first_of(*each.anchor)), 0);
        each.bytes = code_for(each.spread, each.range.size());
        each.base = code_for(each.pointer, 0);
      }
    }
    for (look_up& each : look_ups_) insert(each);
  }

 private:
  const SCEV* first_of(const look_up& wanted) const {
    return evolution_.getAddExpr(wanted.start,
                                 evolution_.getConstant(wanted.start->getType(), wanted.range.begin, true));
  }

  /// Two places this near are on one page or on neighbours, so if both travel they are in one segment.
  bool are_near(const look_up& a, const look_up& b) const {
    constexpr std::int64_t nearby = 1024;
    const llvm::ConstantRange apart = evolution_.getSignedRange(evolution_.getMinusSCEV(first_of(a), first_of(b)));
    return apart.getSignedMin().sgt(-nearby) && apart.getSignedMax().slt(nearby);
  }

  /// Also puts each look-up after those that dominate it.
  void choose_anchors() {
    dominators_.updateDFSNumbers();
    const auto place_of = [&](const look_up& each) {
      return dominators_.getNode(each.before->getParent())->getDFSNumIn();
    };
    std::ranges::sort(look_ups_, [&](const look_up& a, const look_up& b) {
      if (a.before == b.before) return a.served.front() < b.served.front();
      return place_of(a) != place_of(b) ? place_of(a) < place_of(b) : a.before->comesBefore(b.before);
    });
    for (look_up& wanted : look_ups_) {
      const auto earlier = llvm::find_if(look_ups_, [&](const look_up& other) {
        const llvm::Loop* its_loop = analysis_.loops().getLoopFor(other.before->getParent());
        return other.anchor == &other && other.writes == wanted.writes && other.buffer == wanted.buffer &&
               (other.before == wanted.before || dominators_.dominates(other.before, wanted.before)) &&
               (its_loop == nullptr || its_loop->contains(wanted.before)) && are_near(other, wanted);
      });
      wanted.anchor = earlier != look_ups_.end() ? &*earlier : &wanted;
    }
  }

  /// Both ways of an update touch the same place, so the look-up comes before the branch between them.
  Instruction* place_for(const traced_access& access) const {
    for (const llvm::DomTreeNode* above = dominators_.getNode(access.code.at->getParent());
         access.part_of.number != none && above != nullptr; above = above->getIDom()) {
      Instruction* fork = above->getBlock()->getTerminator();
      const auto update = fork->getNumSuccessors() == 2 ? update_asked_by(*fork->getOperand(0)) : std::nullopt;
      const bool is_unconditional = access.number == none || access.code.reads();
      if (update && update->number == access.part_of.number && is_unconditional &&
          evolution_.dominates(evolution_.getSCEV(access.code.offset()), fork->getParent()))
        return fork;
    }
    return access.code.at;
  }

  void move_out_of_loop(look_up& wanted) const {
    const llvm::Loop* inner = analysis_.loops().getLoopFor(wanted.before->getParent());
    if (inner == nullptr || inner->getLoopPreheader() == nullptr ||
        !is_on_every_trip(*wanted.before->getParent(), *inner, dominators_))
      return;
    Instruction* before = inner->getLoopPreheader()->getTerminator();
    const SCEV* start = wanted.start;
    const SCEV* spread = wanted.spread;
    if (!evolution_.isLoopInvariant(start, inner)) {
      const auto* steps = llvm::dyn_cast<llvm::SCEVAddRecExpr>(start);
      const SCEV* last_trip = evolution_.getBackedgeTakenCount(inner);
      if (steps == nullptr || steps->getLoop() != inner || !steps->isAffine() ||
          llvm::isa<llvm::SCEVCouldNotCompute>(last_trip) || !llvm::isa<llvm::SCEVConstant>(steps->getOperand(1)))
        return;
      const SCEV* distance =
          evolution_.getMulExpr(evolution_.getNoopOrZeroExtend(last_trip, start->getType()), steps->getOperand(1));
      const bool goes_down = evolution_.isKnownNegative(steps->getOperand(1));
      start = goes_down ? evolution_.getAddExpr(steps->getStart(), distance) : steps->getStart();
      spread = goes_down ? evolution_.getNegativeSCEV(distance) : distance;
    }
    const llvm::SCEVExpander expander = expander_of(evolution_, "");
    if (!expander.isSafeToExpandAt(start, before) || !expander.isSafeToExpandAt(spread, before)) return;
    wanted.before = before;
    wanted.start = start;
    wanted.spread = spread;
  }

  std::int64_t take_constant(const SCEV*& sum) const {
    const SCEV* first = sum;
    while (llvm::isa<llvm::SCEVAddRecExpr, llvm::SCEVAddExpr>(first)) first = first->operands().front();
    const auto* constant = llvm::dyn_cast<llvm::SCEVConstant>(first);
    if (constant == nullptr) return 0;
    sum = evolution_.getMinusSCEV(sum, constant);
    return constant->getAPInt().getSExtValue();
  }

  /// The term of an address that was loaded as a pointer, or else the whole.
  const SCEV* pointer_in(const SCEV* address) const {
    if (const auto* steps = llvm::dyn_cast<llvm::SCEVAddRecExpr>(address)) return pointer_in(steps->getStart());
    const auto is_pointer = [](const SCEV* term) {
      const auto* leaf = llvm::dyn_cast<llvm::SCEVUnknown>(term);
      const auto* load = leaf != nullptr ? llvm::dyn_cast<llvm::LoadInst>(leaf->getValue()) : nullptr;
      return load != nullptr && load->hasMetadata(llvm::LLVMContext::MD_invariant_load);
    };
    if (!llvm::isa<llvm::SCEVAddExpr>(address) || llvm::count_if(address->operands(), is_pointer) != 1) return address;
    return *llvm::find_if(address->operands(), is_pointer);
  }

  void insert(look_up& wanted) {
    const Instruction& first = *wanted.served.front()->code.at;
    llvm::IRBuilder<> builder(wanted.before);
    Value* table = builder.getInt32(loop_.publish_buffer(loop_.source_of_segments()));
    Value* writes = builder.getInt32(wanted.writes ? 1 : 0);
    if (wanted.anchor == &wanted) {
      wanted.segment = insert_marker(*wanted.before, marker::find_segment, {wanted.first, table, writes});
      wanted.distance = insert_marker(*wanted.before, marker::segment_distance, {wanted.segment, table});
    }
    const look_up& anchor = *wanted.anchor;
    Value* is_missing = builder.CreateIsNull(
        insert_marker(*wanted.before, marker::segment_holds,
                      {anchor.segment, anchor.first, wanted.from_anchor, wanted.bytes, wanted.base, table, writes,
                       builder.getInt32(wanted.buffer), builder.getInt32(loop_.publish_site(first))}));
    const module::module& code = loop_.result();
    const std::string reason = fmt::format(
        "the body followed a pointer from '{}' that is null or dangling, or to memory that did not travel; correct the "
        "pointer or the index, and allocate what it points to with new or malloc in an executable that Ferry links{}",
        code.sources[code.buffers[wanted.buffer].source].name,
        wanted.writes ? ". If it leads to a variable that the body also reads by its name, use the pointer for both"
                      : "");
    // An item cannot leave its group at a barrier. It goes on with the start of the copy, which holds no data.
    Instruction* end = llvm::SplitBlockAndInsertIfThen(is_missing, wanted.before, !code.has_barriers);
    end->setDebugLoc(first.getDebugLoc());
    insert_failure(*end, reason);
    for (const traced_access* each : wanted.served) {
      builder.SetInsertPoint(each->code.at);
      Value* offset = builder.CreateAdd(each->code.offset(), anchor.distance);
      if (code.has_barriers) offset = builder.CreateSelect(is_missing, builder.getInt64(0), offset);
      each->code.at->setOperand(each->code.pointer_operand, builder.CreatePtrAdd(each->code.origin(), offset));
    }
  }

  loop_code& loop_;
  mutable footprint_analysis analysis_;
  llvm::ScalarEvolution& evolution_;
  llvm::DominatorTree dominators_;
  std::vector<look_up> look_ups_;
};

}  // namespace

void locate_links(loop_code& loop, const std::vector<traced_access>& accesses) {
  loop.result().hooks.needs.emplace_back("links");
  for (const hook& each : loop.hooks()) {
    {
      llvm::DominatorTree dominators(*each.function);
      llvm::LoopInfo loops(dominators);
      for (llvm::Loop* inner : loops.getLoopsInPreorder()) {
        if (inner->getLoopPreheader() == nullptr)
          llvm::InsertPreheaderForLoop(inner, &dominators, &loops, nullptr, false);
      }
    }
    link_locator locator(loop, *each.function);
    for (const traced_access& access : accesses) {
      if (access.in == &each && loop.result().is_linked(access.buffer)) locator.add(access);
    }
    locator.insert_look_ups();
  }
}

}  // namespace ferry::compiler
