#include "frontend/translate/c_variables.hpp"

#include <llvm/ADT/PostOrderIterator.h>
#include <llvm/IR/CFG.h>

#include "compiler/ir/instructions.hpp"
#include "compiler/ir/loop_code.hpp"
#include "frontend/translate/source_names.hpp"

namespace ferry::frontend {
namespace {

using llvm::Instruction;

/// Whether the value's text is short: it is a cast, which adds little to its operand's, or a parameter.
bool is_short(const llvm::Value& value) {
  return llvm::isa<llvm::ZExtInst, llvm::SExtInst, llvm::TruncInst, llvm::BitCastInst, llvm::FreezeInst>(value) ||
         compiler::scalar_number(value);
}

/// A step on the way from indices to a byte offset, which the printed index will undo.
bool is_part_of_address(const Instruction& at) {
  if (llvm::isa<llvm::GetElementPtrInst>(at)) return true;
  const bool scales = llvm::is_contained({Instruction::Mul, Instruction::Shl}, at.getOpcode()) &&
                      llvm::isa<llvm::ConstantInt>(at.getOperand(1));
  return at.getType()->isIntegerTy(64) && (scales || at.getOpcode() == Instruction::Add) &&
         llvm::all_of(at.users(),
                      [](const llvm::User* user) { return is_part_of_address(*llvm::cast<Instruction>(user)); });
}

/// Within one expression, the compiler of the output would fuse them.
bool is_unfused_product(const Instruction& at) {
  const auto adds = [](const llvm::User* user) {
    return llvm::is_contained(std::array<unsigned, 3>{Instruction::FAdd, Instruction::FSub, Instruction::FNeg},
                              llvm::cast<Instruction>(user)->getOpcode());
  };
  return at.getOpcode() == Instruction::FMul && llvm::any_of(at.users(), adds);
}

bool can_wait_until(const Instruction& at, const Instruction& statement) {
  if (!at.mayReadFromMemory()) return true;
  if (at.getParent() != statement.getParent()) return false;
  return std::none_of(at.getIterator(), statement.getIterator(), std::mem_fn(&Instruction::mayWriteToMemory));
}

std::optional<source_name> name_among(const std::vector<const Instruction*>& values) {
  for (const Instruction* each : values) {
    if (auto name = name_in_source(*each)) return name;
  }
  return std::nullopt;
}

/// For a value that had no name, the sign that needs the fewest casts.
bool looks_unsigned(const Instruction& at) {
  if (llvm::isa<llvm::OverflowingBinaryOperator>(at)) return !at.hasNoSignedWrap();
  return llvm::isa<llvm::ZExtInst>(at) || at.isBitwiseLogicOp() ||
         llvm::is_contained({Instruction::LShr, Instruction::UDiv, Instruction::URem}, at.getOpcode());
}

}  // namespace

c_variables::c_variables(llvm::Function& function, const instruction_set& conditional) {
  // In this order, all users but phis come before what they use.
  for (const llvm::BasicBlock* block : llvm::post_order(&function)) {
    for (const Instruction& at : llvm::reverse(*block)) {
      if (!at.getType()->isVoidTy() && !llvm::isa<llvm::AllocaInst>(at)) choose(at, conditional.contains(&at));
    }
  }
  share_variables(function);
  describe_variables();
}

int c_variables::number_of(const llvm::Value& value) const {
  const auto found = numbers_.find(&value);
  return found != numbers_.end() ? found->second : module::none;
}

void c_variables::choose(const Instruction& at, bool is_conditional) {
  std::vector<const Instruction*> uses;
  for (const llvm::Use& use : at.uses()) {
    const auto* user = llvm::cast<Instruction>(use.getUser());
    if (const auto* phi = llvm::dyn_cast<llvm::PHINode>(user)) {
      uses.push_back(phi->getIncomingBlock(use)->getTerminator());
    } else if (is_written_out(*user)) {
      llvm::append_range(uses, uses_[user]);
    } else {
      uses.push_back(user);
    }
  }
  const bool is_statement = llvm::isa<llvm::PHINode>(at) || is_naming(at) || at.mayHaveSideEffects();
  const bool is_free = is_conditional || is_short(at) || is_part_of_address(at) || compiler::source_number(at) ||
                       llvm::isa<llvm::ExtractValueInst>(at);
  if (!llvm::isa<llvm::PHINode>(at) && uses.empty() && at.mayHaveSideEffects()) return;
  if (!is_statement &&
      (is_free || uses.empty() || (uses.size() == 1 && !is_unfused_product(at) && can_wait_until(at, *uses.front())))) {
    written_out_.insert(&at);
  } else {
    numbers_[&at] = static_cast<int>(sharers_.size());
    sharers_.push_back({&at});
  }
  uses_[&at] = std::move(uses);
}

bool c_variables::is_alive_after(const Instruction& value, const Instruction& at) {
  const llvm::BasicBlock* here = at.getParent();
  if (value.getParent() == here && at.comesBefore(&value)) return llvm::isa<llvm::PHINode>(value);
  const auto [alive, is_new] = alive_at_start_.try_emplace(&value);
  const std::vector<const Instruction*>& uses = uses_[&value];
  if (is_new) {
    std::vector<const llvm::BasicBlock*> pending;
    pending.reserve(uses.size());
    for (const Instruction* use : uses) pending.push_back(use->getParent());
    while (!pending.empty()) {
      const llvm::BasicBlock* block = pending.back();
      pending.pop_back();
      if (block != value.getParent() && alive->second.insert(block).second)
        llvm::append_range(pending, llvm::predecessors(block));
    }
  }
  const auto& blocks = alive->second;
  return llvm::any_of(uses, [&](const Instruction* use) { return use->getParent() == here && at.comesBefore(use); }) ||
         llvm::any_of(llvm::successors(here), [&](const llvm::BasicBlock* next) { return blocks.contains(next); });
}

void c_variables::share_variables(llvm::Function& function) {
  const auto may_share = [&](const auto& these, const auto& those) {
    const auto own = name_among(these);
    const auto other = name_among(those);
    return (!own || !other || own->text == other->text) && llvm::none_of(these, [&](const Instruction* a) {
             return llvm::any_of(
                 those, [&](const Instruction* b) { return is_alive_after(*a, *b) || is_alive_after(*b, *a); });
           });
  };
  for (const llvm::PHINode* phi : compiler::all_of_kind<llvm::PHINode>(function)) {
    for (const llvm::Value* incoming : phi->incoming_values()) {
      const int kept = number_of(*phi);
      const int merged = number_of(*incoming);
      if (kept == module::none || merged == module::none || merged == kept ||
          !may_share(sharers_[kept], sharers_[merged]))
        continue;
      for (const Instruction* each : std::exchange(sharers_[merged], {})) {
        numbers_[each] = kept;
        sharers_[kept].push_back(each);
      }
    }
  }
}

void c_variables::describe_variables() {
  variables_.resize(sharers_.size());
  for (const auto [number, values] : llvm::enumerate(sharers_)) {
    if (values.empty()) continue;
    const Instruction& first = *values.front();
    const source_name name = name_among(values).value_or(
        source_name{first.getType()->isIntegerTy(1) ? "holds" : "value", looks_unsigned(first)});
    variables_[number] = {"ferry_" + std::to_string(number), name.text, c_type::of(*first.getType(), name.is_unsigned)};
  }
}

}  // namespace ferry::frontend
