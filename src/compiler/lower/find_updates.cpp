#include "compiler/lower/find_updates.hpp"

#include <llvm/ADT/MapVector.h>
#include <llvm/Analysis/AssumptionCache.h>
#include <llvm/Analysis/BasicAliasAnalysis.h>
#include <llvm/Analysis/TargetLibraryInfo.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/DebugInfoMetadata.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>
#include <llvm/Transforms/Utils/Local.h>

#include "compiler/ir/instructions.hpp"
#include "compiler/ir/refusal.hpp"
#include "compiler/lower/find_checks.hpp"
#include "compiler/lower/match_update.hpp"

namespace ferry::compiler {
namespace {

struct alias_analysis {
  explicit alias_analysis(llvm::Function& function)
      : library_info(llvm::Triple(function.getParent()->getTargetTriple())),
        library(library_info),
        assumptions(function),
        basic(function.getDataLayout(), function, library, assumptions),
        results(library) {
    results.addAAResult(basic);
  }

  llvm::TargetLibraryInfoImpl library_info;
  llvm::TargetLibraryInfo library;
  llvm::AssumptionCache assumptions;
  llvm::BasicAAResult basic;
  llvm::AAResults results;
};

bool may_be_update(const llvm::StoreInst& store) {
  const llvm::Type* type = store.getValueOperand()->getType();
  return (type->isIntegerTy() || type->isFloatingPointTy()) && store.isSimple() && !is_private(store);
}

bool has_atomics(const llvm::StoreInst& store) {
  const llvm::Type* type = store.getValueOperand()->getType();
  const unsigned bits = type->getScalarSizeInBits();
  const bool is_word = type->isIntegerTy() && bits >= 8 && bits <= 64 && llvm::isPowerOf2_32(bits);
  return (is_word || type->isFloatTy() || type->isDoubleTy()) && store.getAlign().value() * 8 >= bits;
}

/// The phi that a store was sunk behind: nothing between the two touches memory or computes the pointer.
llvm::PHINode* merge_before(const llvm::Instruction& end, llvm::Value* value, const llvm::StoreInst& store) {
  auto* phi = llvm::dyn_cast<llvm::PHINode>(value);
  if (phi == nullptr || phi->getParent() != end.getParent()) return nullptr;
  for (const llvm::Instruction* at = end.getPrevNode(); at != nullptr; at = at->getPrevNode()) {
    if (at->mayReadOrWriteMemory() || at == store.getPointerOperand()) return nullptr;
  }
  return phi;
}

bool updates_on_each_way(llvm::StoreInst& store, const llvm::PHINode& merge, llvm::AAResults& aliases, int depth = 0) {
  const auto updates = [&](const llvm::Use& value) {
    llvm::Instruction& end = *merge.getIncomingBlock(value)->getTerminator();
    if (!llvm::isa<llvm::BranchInst>(end)) return false;
    const llvm::PHINode* earlier = merge_before(end, value, store);
    return match_update_at(end, value, store, aliases) ||
           (earlier != nullptr && updates_on_each_way(store, *earlier, aliases, depth + 1));
  };
  return depth < 4 && llvm::all_of(merge.incoming_values(), updates);
}

/// Turns `if (c) v = a + x; else v = a - y; store v` back into a store on each way.
void part_merged_stores(llvm::Function& function, llvm::AAResults& aliases) {
  llvm::SmallVector<llvm::WeakTrackingVH> unused;
  for (std::vector<llvm::StoreInst*> pending = all_of_kind<llvm::StoreInst>(function); !pending.empty();) {
    llvm::StoreInst* store = pending.back();
    pending.pop_back();
    llvm::PHINode* merge = merge_before(*store, store->getValueOperand(), *store);
    if (merge == nullptr || !merge->hasOneUse() || !may_be_update(*store) ||
        !updates_on_each_way(*store, *merge, aliases))
      continue;
    for (unsigned k = 0; k < merge->getNumIncomingValues(); ++k) {
      llvm::BasicBlock* way = merge->getIncomingBlock(k);
      // Putting back the old value would undo another iteration's update.
      const auto update = match_update_at(*way->getTerminator(), merge->getIncomingValue(k), *store, aliases);
      if (update && update->steps.empty()) {
        unused.emplace_back(merge->getIncomingValue(k));
        continue;
      }
      if (way->getSingleSuccessor() == nullptr) way = llvm::SplitEdge(way, merge->getParent());
      auto* own = llvm::cast<llvm::StoreInst>(store->clone());
      own->insertBefore(way->getTerminator());
      auto* value = llvm::cast<llvm::Instruction>(merge->getIncomingValueForBlock(way));
      own->setOperand(0, value);
      own->setDebugLoc(value->getDebugLoc());
      pending.push_back(own);
    }
    store->eraseFromParent();
    merge->eraseFromParent();
  }
  llvm::RecursivelyDeleteTriviallyDeadInstructionsPermissive(unused);
}

/// The uses that the values of one place have outside its updates. None if those values also come from elsewhere.
std::optional<std::vector<llvm::Use*>> other_uses(const std::vector<update_candidate>& of_place) {
  llvm::SetVector<llvm::Value*> values;
  llvm::DenseSet<const llvm::Value*> ends;
  for (const update_candidate& each : of_place) {
    values.insert(each.steps.begin(), each.steps.end());
    values.insert(each.carriers.begin(), each.carriers.end());
    ends.insert(each.store);
    if (each.guard != nullptr) ends.insert(each.guard);
  }
  const auto is_value = [&](llvm::Value* value) { return values.contains(value); };
  const auto is_end = [&](const llvm::Value* value) { return ends.contains(value); };
  for (const update_candidate& each : of_place) {
    if (llvm::any_of(each.inputs, is_value) || !llvm::all_of(each.forwarded_by, is_end)) return std::nullopt;
  }
  std::vector<llvm::Use*> others;
  for (llvm::Value* value : values) {
    for (llvm::Use& use : value->uses()) {
      if (!is_value(use.getUser()) && !is_end(use.getUser())) others.push_back(&use);
    }
  }
  return others;
}

/// Gives a check's use to the update that can tell it the value, and says whether there is one. The update that
/// computes a value comes before one that starts from it.
bool give_to_update(llvm::Use& use, std::vector<update_candidate>& of_place, check_finder& checks) {
  auto* value = llvm::cast<llvm::Instruction>(use.get());
  for (const bool is_step : {true, false}) {
    for (update_candidate& each : of_place) {
      const bool knows_it = is_step ? each.steps.contains(value) : each.olds.contains(value);
      if (!knows_it || !checks.move_after(*use.getUser(), *each.store)) continue;
      each.checked.push_back(&use);
      return true;
    }
  }
  return false;
}

}  // namespace

std::vector<found_update> find_updates(llvm::Function& function) {
  alias_analysis aliases(function);
  part_merged_stores(function, aliases.results);
  llvm::MapVector<exact_place, std::vector<update_candidate>> by_place;
  std::vector<found_update> updates;
  check_finder checks(function);
  for (llvm::StoreInst* store : all_of_kind<llvm::StoreInst>(function)) {
    if (!may_be_update(*store)) continue;
    if (auto found = match_update(*store, aliases.results)) {
      by_place[exact_place_of(*store)].push_back(std::move(*found));
    } else if (const auto guard = checks.guard_among_checks(*store)) {
      const module::update_kind kind = match_extreme(*store, *guard, aliases.results);
      if (kind != module::update_kind::none) updates.push_back({.store = store, .kind = kind, .can_be_atomic = false});
    }
  }
  for (auto& [place, of_place] : by_place) {
    const auto others = other_uses(of_place);
    if (!others || !llvm::all_of(*others, [&](const llvm::Use* use) { return checks.is_check(*use->getUser()); }))
      continue;
    // A check that precedes the store decides what is stored, which no atomic instruction can do.
    const bool are_later =
        llvm::all_of(*others, [&](llvm::Use* use) { return give_to_update(*use, of_place, checks); });
    for (update_candidate& each : of_place) each.can_be_atomic = are_later && has_atomics(*each.store);
    llvm::append_range(updates, of_place);
  }
  return updates;
}

void drop_stores_of_old_values(llvm::Function& function) {
  alias_analysis aliases(function);
  for (llvm::StoreInst* store : all_of_kind<llvm::StoreInst>(function)) {
    if (!may_be_update(*store)) continue;
    const auto found = match_update_at(*store, store->getValueOperand(), *store, aliases.results);
    if (found && found->steps.empty()) store->eraseFromParent();
  }
}

store_position position_of(const loop_description& description, const llvm::StoreInst& store) {
  const llvm::DILocation* own = location_of(store);
  const llvm::DILocation* users = users_frame(description, own);
  if (users == nullptr) return {};
  return {own->getLine(), own->getColumn(), users->getLine(), users->getColumn()};
}

bool is_private(const llvm::StoreInst& store) {
  llvm::SmallVector<const llvm::Value*> objects;
  llvm::getUnderlyingObjects(store.getPointerOperand(), objects, nullptr, 0);
  return llvm::all_of(objects, llvm::IsaPred<llvm::AllocaInst>);
}

}  // namespace ferry::compiler
