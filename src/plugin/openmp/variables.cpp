#include "plugin/openmp/variables.hpp"

#include <llvm/Analysis/CFG.h>
#include <llvm/Analysis/CaptureTracking.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/Module.h>

#include <limits>

#include "plugin/openmp/match_folds.hpp"

namespace ferry::compiler {
namespace {

llvm::SetVector<llvm::Value*> inputs_of(const worksharing_loop& loop) {
  llvm::SetVector<llvm::Value*> inputs;
  for (llvm::BasicBlock* block : loop.body) {
    for (llvm::Instruction& at : *block) {
      for (llvm::Value* operand : at.operands()) {
        const auto* made = llvm::dyn_cast<llvm::Instruction>(operand);
        if (llvm::isa<llvm::Argument>(operand) || (made != nullptr && made != loop.counter && !loop.contains(*made)))
          inputs.insert(operand);
      }
    }
  }
  return inputs;
}

bool is_lifetime_marker(const llvm::User& user) { return llvm::cast<llvm::Instruction>(user).isLifetimeStartOrEnd(); }

bool is_plain_data(const llvm::Type* type) {
  return !type->isPointerTy() && llvm::all_of(type->subtypes(), is_plain_data);
}

/// An array would be copied and combined whole at each iteration. Null stands for an array's length.
bool is_array(const llvm::AllocaInst* partial) {
  return partial == nullptr || partial->isArrayAllocation() || partial->getAllocatedType()->isArrayTy();
}

bool fits_in_a_fold(const llvm::AllocaInst* partial) {
  constexpr std::uint64_t most_bytes = 1024;
  return is_plain_data(partial->getAllocatedType()) &&
         partial->getDataLayout().getTypeAllocSize(partial->getAllocatedType()) <= most_bytes;
}

class variable_sorter {
 public:
  explicit variable_sorter(const worksharing_loop& loop) : loop_(loop), dominators_(*loop.header->getParent()) {}

  body_variables run() {
    std::vector<llvm::AllocaInst*> folded = loop_.partials;
    std::erase_if(folded, is_array);
    const llvm::SetVector<llvm::Value*> inputs = inputs_of(loop_);
    // The body reaches one element of an array, as in `reduction(+ : a[3])`, by a pointer to where the array would be.
    const auto leads_into_folded = [&](llvm::Value* input) {
      return !llvm::isa<llvm::AllocaInst>(input) && llvm::is_contained(folded, llvm::getUnderlyingObject(input));
    };
    if (!llvm::all_of(folded, fits_in_a_fold) || llvm::any_of(inputs, leads_into_folded)) folded.clear();
    if (!folded.empty()) sorted_.folds.push_back({fold::kind::clause});
    for (llvm::AllocaInst* each : folded) sorted_.folds[0].variables.push_back({each, each->getAllocatedType()});
    for (llvm::Value* input : inputs) {
      auto* object = llvm::dyn_cast<llvm::AllocaInst>(llvm::getUnderlyingObject(input));
      const bool is_partial = object != nullptr && llvm::is_contained(loop_.partials, object);
      if (object == nullptr) {
        sorted_.values.push_back(input);
      } else if (is_partial && !llvm::is_contained(folded, object)) {
        sorted_.partials_in_place.push_back({input, object});
      } else if (input != object || (!is_partial && !sort_variable(*object))) {
        sorted_.in_place.push_back({input, object});
      }
    }
    sort_carried();
    return std::move(sorted_);
  }

 private:
  /// Adds the variable to the list that fits it. Returns false, with nothing done, if it must stay in place.
  bool sort_variable(llvm::AllocaInst& place) {
    if (!place.isStaticAlloca()) return false;
    const bool is_only_inside = llvm::all_of(
        place.users(), [&](const llvm::User* user) { return loop_.contains(*user) || is_lifetime_marker(*user); });
    if ((is_only_inside && !may_carry_values(place)) || is_iterator_of_loop(place)) {
      sorted_.locals.push_back(&place);
      return true;
    }
    const thread_variable variable{&place, type_of_accesses(place)};
    if (variable.type == nullptr || has_other_names(place)) return false;
    if (accesses_in<llvm::StoreInst>(loop_, place).empty()) {
      sorted_.copies.push_back(variable);
    } else if (is_read_from(*loop_.body.front(), variable, loop_.header)) {
      carried_.push_back(variable);
    } else if (is_read_from(*loop_.header, variable, nullptr)) {
      results_.push_back(variable);
    } else {
      sorted_.locals.push_back(&place);
    }
    return true;
  }

  /// Whether a variable that only the body uses may pass a value from one iteration to another. For that, the program
  /// must know which iteration its thread ran before. It does within a chunk of a known size, and from an earlier run
  /// of the loop.
  bool may_carry_values(llvm::AllocaInst& place) const {
    const named_variable* named = loop_.variable_at(place);
    if (named == nullptr) return false;
    // A scalar loses nothing by a closer look.
    if (type_of_accesses(place) != nullptr && loop_.pragma.names_static_schedule) return true;
    const bool runs_again = llvm::isPotentiallyReachable(loop_.header, loop_.start->getParent(), nullptr, &dominators_);
    return loop_.pragma.has_long_chunks || (runs_again && !named->is_made_for_loop);
  }

  /// Whether it is an iterator that the loop's head declares. The pragma's variables do not include those, and Clang
  /// sets them by a copy as each iteration starts.
  bool is_iterator_of_loop(llvm::AllocaInst& place) const {
    const auto is_set_anew = [&](const llvm::MemCpyInst* copy) {
      return copy->getRawDest() == &place && copy->getParent() == loop_.body.front();
    };
    return loop_.variable_at(place) == nullptr &&
           llvm::any_of(accesses_in<llvm::MemCpyInst>(loop_, place), is_set_anew);
  }

  void sort_carried() {
    for (const thread_variable& each : carried_) {
      if (is_sum(loop_, each)) {
        sorted_.folds.push_back({fold::kind::sum, {each}});
      } else if (const std::optional<fold> extreme = match_extreme(loop_, each, results_)) {
        for (const thread_variable& taken : extreme->variables)
          std::erase_if(results_, [&](const thread_variable& other) { return other.place == taken.place; });
        sorted_.folds.push_back(*extreme);
      } else {
        sorted_.in_place.push_back({each.place, each.place});
      }
    }
    for (const thread_variable& each : results_) sorted_.folds.push_back({fold::kind::last, {each}});
  }

  /// Null unless the body does nothing with it but load and store one type.
  llvm::Type* type_of_accesses(llvm::AllocaInst& place) const {
    llvm::Type* type = nullptr;
    for (llvm::Instruction* at : accesses_in<llvm::Instruction>(loop_, place)) {
      if (at->isLifetimeStartOrEnd()) continue;
      if (llvm::getLoadStorePointerOperand(at) != &place || at->isVolatile() || at->isAtomic()) return nullptr;
      if (type != nullptr && type != llvm::getLoadStoreType(at)) return nullptr;
      type = llvm::getLoadStoreType(at);
    }
    return type;
  }

  bool has_other_names(const llvm::AllocaInst& place) const {
    return llvm::any_of(place.users(),
                        [](const llvm::User* user) { return llvm::isa<llvm::GetElementPtrInst>(user); }) ||
           llvm::PointerMayBeCapturedBefore(&place, /*ReturnCaptures=*/true,
#if LLVM_VERSION_MAJOR < 22
                                            /*StoreCaptures=*/true,
#endif
                                            loop_.header->getTerminator(), &dominators_, false,
                                            std::numeric_limits<unsigned>::max());
  }

  /// Whether some way from the block, short of `end`, may read the value that the variable has there.
  static bool is_read_from(llvm::BasicBlock& start, const thread_variable& variable, const llvm::BasicBlock* end) {
    const llvm::DataLayout& layout = start.getDataLayout();
    llvm::SetVector<llvm::BasicBlock*> reached;
    reached.insert(&start);
    for (std::size_t k = 0; k < reached.size(); ++k) {
      const auto first = llvm::find_if(
          *reached[k], [&](const llvm::Instruction& at) { return llvm::is_contained(at.operands(), variable.place); });
      if (first == reached[k]->end()) {
        for (llvm::BasicBlock* next : llvm::successors(reached[k])) {
          if (next != end) reached.insert(next);
        }
      } else if (const auto* store = llvm::dyn_cast<llvm::StoreInst>(&*first)) {
        if (store->getPointerOperand() != variable.place ||
            layout.getTypeStoreSize(store->getValueOperand()->getType()) < layout.getTypeStoreSize(variable.type))
          return true;
      } else if (!first->isLifetimeStartOrEnd()) {
        return true;
      }
    }
    return false;
  }

  const worksharing_loop& loop_;
  const llvm::DominatorTree dominators_;
  body_variables sorted_;
  std::vector<thread_variable> carried_;  ///< An iteration may read what another one stored.
  std::vector<thread_variable> results_;  ///< Only the code after the loop may.
};

}  // namespace

body_variables sort_variables(const worksharing_loop& loop) { return variable_sorter(loop).run(); }

}  // namespace ferry::compiler
