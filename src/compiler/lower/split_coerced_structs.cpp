#include "compiler/lower/split_coerced_structs.hpp"

#include <llvm/Transforms/Utils/Cloning.h>

#include <set>

#include "compiler/ir/instructions.hpp"
#include "compiler/lower/expand_memory.hpp"
#include "compiler/lower/match_update.hpp"

namespace ferry::compiler {
namespace {

bool may_be_coerced(const memory_access& access) {
  return !access.at->isAtomic() && access.type->isIntegerTy() && std::cmp_less_equal(access.size(), widest_access) &&
         std::cmp_less(llvm::getLoadStoreAlignment(access.at).value(), access.size());
}

bool is_coerced_store(llvm::StoreInst* store) {
  const auto access = as_access(*store);
  return access && may_be_coerced(*access);
}

void split_all_but(const llvm::DenseSet<exact_place>& whole, llvm::Function& function, optimizer& passes) {
  std::vector<memory_access> coerced = all_accesses(function);
  llvm::erase_if(coerced, [&](const memory_access& each) {
    return !may_be_coerced(each) || whole.contains(exact_place_of(*each.at));
  });
  // A store is described again, since its value may have been a load that is split by now.
  for (const memory_access& each : coerced) split_irregular_access(as_access(*each.at).value_or(each));
  passes.simplify(function);
  drop_stores_of_old_values(function);
  passes.drop_dead_code(function);
}

std::pair<unsigned, unsigned> line_and_column(const llvm::StoreInst* store) {
  const llvm::DebugLoc& place = store->getDebugLoc();
  return place ? std::pair(place.getLine(), place.getCol()) : std::pair(0U, 0U);
}

/// The updates whose pieces would be none, as when a sum carries from one into the next. Only a trial tells.
llvm::DenseSet<exact_place> indivisible_updates(llvm::Function& function, optimizer& passes) {
  std::vector<found_update> updates = find_updates(function);
  std::erase_if(updates, [](const found_update& each) { return !is_coerced_store(each.store); });
  if (updates.empty()) return {};

  llvm::ValueToValueMapTy copies;
  llvm::Function* trial = llvm::CloneFunction(&function, copies);
  split_all_but({}, *trial, passes);
  llvm::DenseSet<const llvm::StoreInst*> still_updates;
  for (const found_update& each : find_updates(*trial)) still_updates.insert(each.store);
  std::set<std::pair<unsigned, unsigned>> broken;
  for (const llvm::StoreInst* store : all_of_kind<llvm::StoreInst>(*trial)) {
    if (!is_private(*store) && !still_updates.contains(store)) broken.insert(line_and_column(store));
  }
  trial->eraseFromParent();

  llvm::DenseSet<exact_place> places;
  for (const found_update& each : updates) {
    if (broken.contains(line_and_column(each.store))) places.insert(exact_place_of(*each.store));
  }
  return places;
}

}  // namespace

void split_coerced_structs(llvm::Function& function, optimizer& passes) {
  if (llvm::any_of(all_of_kind<llvm::StoreInst>(function), is_coerced_store))
    split_all_but(indivisible_updates(function, passes), function, passes);
}

}  // namespace ferry::compiler
