#include "compiler/analysis/partial_results.hpp"

#include <llvm/ADT/SetVector.h>
#include <llvm/Analysis/PostDominators.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/CFG.h>

#include "compiler/ir/instructions.hpp"
#include "compiler/ir/math_functions.hpp"
#include "compiler/ir/refusal.hpp"

namespace ferry::compiler {
namespace {

/// The offset of an access into its object. It is empty if that varies.
std::optional<std::int64_t> fixed_offset_of(const memory_access& access) {
  std::int64_t offset = 0;
  const llvm::Value* base =
      llvm::GetPointerBaseWithConstantOffset(access.pointer(), offset, access.at->getDataLayout());
  return base == llvm::getUnderlyingObject(access.pointer(), 0) ? std::optional(offset) : std::nullopt;
}

class dependents {
 public:
  dependents(llvm::Function& function, std::int64_t own_bytes)
      : function_(function), joins_(function), own_bytes_(own_bytes) {}

  void follow(llvm::Instruction& start) {
    std::size_t next = found_.size();
    for (found_.insert(&start); next < found_.size(); ++next) visit(*found_[next]);
  }

 private:
  void visit(llvm::Instruction& at) {
    for (llvm::User* user : at.users()) found_.insert(llvm::cast<llvm::Instruction>(user));
    if (at.isTerminator()) {
      if (at.getNumSuccessors() > 1) add_controlled(*at.getParent());
    } else if (const auto access = as_access(at); access && access->writes()) {
      visit_store(*access);
    } else if (const auto* call = llvm::dyn_cast<llvm::CallBase>(&at)) {
      if (call->mayHaveSideEffects() && !llvm::isAssumeLikeIntrinsic(call) && !math_function(*call)) refuse(at);
    }
  }

  void visit_store(const memory_access& store) {
    const llvm::Value* object = llvm::getUnderlyingObject(store.pointer(), 0);
    if (llvm::isa<llvm::AllocaInst>(object)) {
      for (const memory_access& other : all_accesses(function_)) {
        llvm::SmallVector<const llvm::Value*> objects;
        llvm::getUnderlyingObjects(other.pointer(), objects, nullptr, 0);
        if (other.reads() && llvm::is_contained(objects, object)) found_.insert(other.at);
      }
    } else if (object != std::prev(function_.arg_end()) || fixed_offset_of(store).value_or(0) >= own_bytes_) {
      refuse(*store.at);
    }
  }

  /// All that runs between a branch and the block where its ways join, and the choices there.
  void add_controlled(llvm::BasicBlock& branch) {
    llvm::BasicBlock* join = joins_.getNode(&branch)->getIDom()->getBlock();
    llvm::SetVector<llvm::BasicBlock*> between(llvm::succ_begin(&branch), llvm::succ_end(&branch));
    for (std::size_t k = 0; k < between.size(); ++k) {
      for (llvm::Instruction& at : *between[k]) {
        if (between[k] != join || llvm::isa<llvm::PHINode>(at)) found_.insert(&at);
      }
      if (between[k] != join) between.insert(llvm::succ_begin(between[k]), llvm::succ_end(between[k]));
    }
  }

  [[noreturn]] static void refuse(const llvm::Instruction& at) {
    throw refusal(at,
                  "this depends on what a thread has reduced so far, which a device does not know; reduce a struct "
                  "that holds both, with `declare reduction`");
  }

  llvm::Function& function_;
  const llvm::PostDominatorTree joins_;
  const std::int64_t own_bytes_;
  llvm::SetVector<llvm::Instruction*> found_;
};

}  // namespace

void check_partial_results(const loop_code& loop, llvm::Function& function) {
  const auto [begin, end] = loop.description().partial_results;
  dependents search(function, end - begin);
  for (const memory_access& access : all_accesses(function)) {
    if (source_number(*llvm::getUnderlyingObject(access.pointer(), 0)) != loop_code::root_source) continue;
    const std::int64_t offset = fixed_offset_of(access).value_or(begin);
    if (offset >= begin && offset < end) search.follow(*access.at);
  }
}

}  // namespace ferry::compiler
