#include "frontend/translate/c_control.hpp"

#include <llvm/ADT/PostOrderIterator.h>
#include <llvm/Analysis/LoopInfo.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/IRBuilder.h>

#include "frontend/translate/source_names.hpp"

namespace ferry::frontend {
namespace {

using llvm::BasicBlock;

void replace_by_tests(llvm::SwitchInst& choice) {
  BasicBlock* start = choice.getParent();
  llvm::IRBuilder<> builder(&choice);
  // Each phi has an entry for each edge.
  const auto move_edge = [&](BasicBlock* to) {
    for (llvm::PHINode& phi : to->phis()) phi.setIncomingBlock(phi.getBasicBlockIndex(start), builder.GetInsertBlock());
  };
  const auto new_block = [&] { return BasicBlock::Create(choice.getContext(), "", start->getParent()); };
  BasicBlock* first = new_block();
  builder.CreateBr(first);
  builder.SetInsertPoint(first);
  for (const auto& each : choice.cases()) {
    const bool is_last = each.getCaseIndex() + 1 == choice.getNumCases();
    BasicBlock* next = is_last ? choice.getDefaultDest() : new_block();
    builder.CreateCondBr(builder.CreateICmpEQ(choice.getCondition(), each.getCaseValue()), each.getCaseSuccessor(),
                         next);
    move_edge(each.getCaseSuccessor());
    is_last ? move_edge(next) : builder.SetInsertPoint(next);
  }
  choice.eraseFromParent();
}

llvm::BranchInst* two_way_branch(BasicBlock* block) {
  auto* branch = block != nullptr ? llvm::dyn_cast<llvm::BranchInst>(block->getTerminator()) : nullptr;
  return branch != nullptr && branch->isConditional() && branch->getSuccessor(0) != branch->getSuccessor(1) ? branch
                                                                                                            : nullptr;
}

bool only_tests(const BasicBlock& block) {
  const auto is_here = [&](const llvm::User* user) {
    return llvm::cast<llvm::Instruction>(user)->getParent() == &block;
  };
  return llvm::all_of(block, [&](const llvm::Instruction& at) {
    return !llvm::isa<llvm::PHINode>(at) && !at.mayHaveSideEffects() && !is_naming(at) &&
           llvm::all_of(at.users(), is_here);
  });
}

/// Moves all but the block's branch before another, and gives the test for whether it would go to `wanted`.
llvm::Value* take_test(BasicBlock& block, llvm::BranchInst& to, const BasicBlock* wanted,
                       instruction_set& conditional) {
  const llvm::BranchInst& own = *two_way_branch(&block);
  for (const llvm::Instruction& at : llvm::drop_end(block)) conditional.insert(&at);
  to.getParent()->splice(to.getIterator(), &block, block.begin(), block.getTerminator()->getIterator());
  return own.getSuccessor(0) == wanted ? own.getCondition() : llvm::IRBuilder<>(&to).CreateNot(own.getCondition());
}

bool bring_same_values(const BasicBlock* a, const BasicBlock* b, const BasicBlock& to) {
  return llvm::all_of(to.phis(), [&](const llvm::PHINode& phi) {
    return phi.getIncomingValueForBlock(a) == phi.getIncomingValueForBlock(b);
  });
}

/// If both ways out of the block only test, and lead to the same two places, the three become one, with a `?:`.
bool join_successors(BasicBlock& block, instruction_set& conditional) {
  llvm::BranchInst* first = two_way_branch(&block);
  const auto is_own_test = [&](BasicBlock* next) {
    return next->getSinglePredecessor() == &block && two_way_branch(next) != nullptr && only_tests(*next);
  };
  if (first == nullptr || !llvm::all_of(llvm::successors(&block), is_own_test)) return false;
  BasicBlock* a = first->getSuccessor(0);
  BasicBlock* b = first->getSuccessor(1);
  const auto is_common = [&](const BasicBlock* to) {
    return llvm::is_contained(llvm::successors(b), to) && bring_same_values(a, b, *to);
  };
  if (!llvm::all_of(llvm::successors(a), is_common)) return false;

  for (const unsigned side : {0, 1}) {
    BasicBlock* to = a->getTerminator()->getSuccessor(side);
    first->setSuccessor(side, to);
    to->replacePhiUsesWith(a, &block);
    for (llvm::PHINode& phi : to->phis()) phi.removeIncomingValue(b);
  }
  llvm::Value* if_true = take_test(*a, *first, first->getSuccessor(0), conditional);
  llvm::Value* if_false = take_test(*b, *first, first->getSuccessor(0), conditional);
  first->setCondition(llvm::IRBuilder<>(first).CreateSelect(first->getCondition(), if_true, if_false));
  a->eraseFromParent();
  b->eraseFromParent();
  return true;
}

/// If the block only tests, and shares a way out with the one before it, the two become one.
bool join_to_predecessor(BasicBlock& block, instruction_set& conditional) {
  BasicBlock* before = block.getSinglePredecessor();
  llvm::BranchInst* first = two_way_branch(before);
  llvm::BranchInst* second = two_way_branch(&block);
  if (first == nullptr || second == nullptr || !only_tests(block)) return false;
  const bool is_on_true = first->getSuccessor(0) == &block;
  BasicBlock* common = first->getSuccessor(is_on_true ? 1 : 0);
  if (!llvm::is_contained(llvm::successors(&block), common) || !bring_same_values(before, &block, *common))
    return false;

  BasicBlock* other = second->getSuccessor(second->getSuccessor(0) == common ? 1 : 0);
  llvm::Value* right = take_test(block, *first, is_on_true ? other : common, conditional);
  llvm::IRBuilder<> builder(first);
  first->setCondition(is_on_true ? builder.CreateLogicalAnd(first->getCondition(), right)
                                 : builder.CreateLogicalOr(first->getCondition(), right));
  first->setSuccessor(is_on_true ? 0 : 1, other);
  other->replacePhiUsesWith(&block, before);
  for (llvm::PHINode& phi : common->phis()) phi.removeIncomingValue(&block);
  block.eraseFromParent();
  return true;
}

/// Each block is written once, inside the one that dominates it. One that has a single way in is written at that jump.
/// One where ways meet follows its dominator, or the loops that it lies outside. A null block is the function's end.
class structurer {
 public:
  structurer(llvm::Function& function, c_values& values) : values_(values), dominators_(function), loops_(dominators_) {
    llvm::DenseMap<const BasicBlock*, BasicBlock*> main_exits;
    const llvm::ReversePostOrderTraversal<llvm::Function*> order(&function);
    for (BasicBlock* block : llvm::drop_begin(order)) {
      BasicBlock* dominator = dominators_.getNode(block)->getIDom()->getBlock();
      const BasicBlock* left = nullptr;
      for (const llvm::Loop* loop = loops_.getLoopFor(dominator); loop != nullptr && !loop->contains(block);
           loop = loop->getParentLoop())
        left = loop->getHeader();
      const auto is_forward = [&](const BasicBlock* from) { return !dominators_.dominates(block, from); };
      if (is_end(block)) continue;
      if (llvm::count_if(llvm::predecessors(block), is_forward) > 1) {
        (left != nullptr ? after_loop_[left] : after_block_[dominator]).push_back(block);
        placed_.insert(block);
      } else if (left != nullptr && (dominator == left || !loops_.getLoopFor(left)->isLoopExiting(left))) {
        main_exits[left] = block;
      }
    }
    for (const auto& [header, exit] : main_exits) {
      if (!after_loop_[header].empty()) continue;
      after_loop_[header].push_back(exit);
      placed_.insert(exit);
    }
  }

  /// Writes the block and all that it dominates. Code that runs off the end of `out` comes to `next`.
  void write(BasicBlock* block, const BasicBlock* next, c_block& out) {
    if (!loops_.isLoopHeader(block)) return write_block(block, next, out);
    const std::vector<BasicBlock*> after = after_loop_.lookup(block);
    labels_.erase(block);  // Any jump from before the loop has had its label.
    c_statement loop{.is = c_statement::form::loop, .is_unrolled = loops_.getLoopFor(block)->getLoopID() != nullptr};
    open_loops_.push_back({block, after.empty() ? next : after.front()});
    write_block(block, block, loop.body);
    open_loops_.pop_back();
    add_label(block, out);
    add_loop(out, std::move(loop));
    write_all(after, next, out);
  }

 private:
  struct open_loop {
    const BasicBlock* header;
    const BasicBlock* exit;
  };

  static bool is_end(const BasicBlock* block) {
    return llvm::isa<llvm::ReturnInst, llvm::UnreachableInst>(block->front());
  }

  void add_label(const BasicBlock* block, c_block& out) const {
    if (labels_.contains(block)) out.push_back({.is = c_statement::form::label, .text = labels_.lookup(block)});
  }

  void write_all(const std::vector<BasicBlock*>& blocks, const BasicBlock* next, c_block& out) {
    for (std::size_t k = 0; k < blocks.size(); ++k) {
      add_label(blocks[k], out);
      write(blocks[k], k + 1 < blocks.size() ? blocks[k + 1] : next, out);
    }
  }

  void write_block(BasicBlock* block, const BasicBlock* last, c_block& out) {
    for (llvm::Instruction& at : llvm::drop_end(*block)) values_.add(at, out);
    const std::vector<BasicBlock*> after = after_block_.lookup(block);
    const BasicBlock* next = after.empty() ? last : after.front();
    const auto* branch = llvm::dyn_cast<llvm::BranchInst>(block->getTerminator());
    if (branch != nullptr && branch->isConditional()) {
      c_statement choice = values_.branch_on(*branch->getCondition());
      jump(block, branch->getSuccessor(0), next, choice.body);
      jump(block, branch->getSuccessor(1), next, choice.otherwise);
      add_branch(out, std::move(choice));
    } else {
      jump(block, branch != nullptr ? branch->getSuccessor(0) : nullptr, next, out);
    }
    write_all(after, last, out);
  }

  void jump(const BasicBlock* from, BasicBlock* to, const BasicBlock* next, c_block& out) {
    if (to != nullptr && is_end(to)) to = nullptr;
    if (to != nullptr) values_.add_moves(*from, *to, out);
    if (to == next) return;
    std::string text;
    if (!open_loops_.empty() && to == open_loops_.back().header) {
      text = "continue";
    } else if (!open_loops_.empty() && to == open_loops_.back().exit) {
      text = "break";
    } else if (to == nullptr) {
      text = values_.return_statement();
    } else if (placed_.contains(to) || dominators_.dominates(to, from)) {
      if (!labels_.contains(to)) labels_[to] = "place" + std::to_string(++label_count_);
      text = "goto " + labels_[to];
    } else {
      return write(to, next, out);
    }
    out.push_back({.is = c_statement::form::jump, .text = std::move(text)});
  }

  c_values& values_;
  llvm::DominatorTree dominators_;
  llvm::LoopInfo loops_;
  llvm::DenseMap<const BasicBlock*, std::vector<BasicBlock*>> after_block_;
  llvm::DenseMap<const BasicBlock*, std::vector<BasicBlock*>> after_loop_;  ///< by its header
  llvm::DenseSet<const BasicBlock*> placed_;                                ///< all that are in those two
  std::vector<open_loop> open_loops_;
  llvm::DenseMap<const BasicBlock*, std::string> labels_;
  int label_count_ = 0;
};

}  // namespace

instruction_set join_conditions(llvm::Function& function) {
  for (llvm::SwitchInst* choice : compiler::all_of_kind<llvm::SwitchInst>(function)) replace_by_tests(*choice);
  instruction_set conditional;
  for (bool changed = true; std::exchange(changed, false);) {
    for (BasicBlock& block : llvm::make_early_inc_range(function)) changed |= join_to_predecessor(block, conditional);
    for (BasicBlock& block : function) changed |= join_successors(block, conditional);
  }
  return conditional;
}

c_block structured_body(llvm::Function& function, c_values& values) {
  c_block body;
  structurer(function, values).write(&function.getEntryBlock(), nullptr, body);
  return body;
}

}  // namespace ferry::frontend
