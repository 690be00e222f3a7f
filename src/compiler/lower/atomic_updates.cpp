#include "compiler/lower/atomic_updates.hpp"

#include <llvm/Analysis/InstructionSimplify.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>

#include "compiler/ir/instructions.hpp"

namespace ferry::compiler {
namespace {

using value_map = llvm::DenseMap<llvm::Value*, llvm::Value*>;

class update_builder {
 public:
  explicit update_builder(const found_update& update)
      : update_(update), store_(*update.store), type_(store_.getValueOperand()->getType()), ir_(&store_) {
    if (update.guard == nullptr) return;
    // Each way compares for itself.
    condition_ = update.guard->getCondition();
    stores_if_true_ = update.guard->getSuccessor(0) == store_.getParent();
    update.guard->setCondition(ir_.getInt1(stores_if_true_));
  }

  /// It returns what the place held, as atomically() does.
  llvm::Value* plainly(llvm::Instruction& before) {
    move_to(before);
    llvm::Value* old = ir_.CreateAlignedLoad(type_, store_.getPointerOperand(), store_.getAlign());
    const auto [next, stores] = compute(old);
    if (stores != nullptr) move_to(*llvm::SplitBlockAndInsertIfThen(stores, &before, false));
    ir_.CreateAlignedStore(next, store_.getPointerOperand(), store_.getAlign());
    return old;
  }

  llvm::Value* atomically(llvm::Instruction& before) {
    move_to(before);
    if (const auto operation = integer_operation()) {
      const bool is_and = *operation == llvm::AtomicRMWInst::And;
      return apply(*operation, compute(llvm::ConstantInt::getSigned(type_, is_and ? -1 : 0)).next);
    }
    if (update_.kind == module::update_kind::add && type_->isFloatingPointTy()) return add_reals(before);
    return swap_in(before, nullptr, nullptr);
  }

  /// For the way that a serial update never takes. Were it empty, the optimiser could merge its branch with another.
  llvm::Value* never(llvm::Instruction& before) {
    move_to(before);
    ir_.CreateAlignedLoad(ir_.getInt8Ty(), store_.getPointerOperand(), llvm::Align(1))->setAtomic(relaxed);
    return llvm::PoisonValue::get(type_);
  }

  /// A value and the last instruction of the way that gives it.
  using arrival = std::pair<llvm::Value*, llvm::Instruction*>;

  /// The old value where two ways meet. Null if no check needs it, since a GPU need not wait for an unused atomic.
  llvm::Value* merged(arrival first, arrival second) {
    if (update_.checked.empty()) return nullptr;
    llvm::PHINode* old = llvm::PHINode::Create(type_, 2, "", first.second->getSuccessor(0)->begin());
    for (const auto& [value, end] : {first, second}) old->addIncoming(value, end->getParent());
    return old;
  }

  /// A load of its own could give a check a value that another iteration has changed since.
  void check_from(llvm::Value* old) {
    move_to(store_);
    const value_map again = repeat_steps(old);
    for (llvm::Use* use : update_.checked) use->set(again.lookup(use->get()));
  }

 private:
  static constexpr llvm::AtomicOrdering relaxed = llvm::AtomicOrdering::Monotonic;

  void move_to(llvm::Instruction& before) {
    ir_.SetInsertPoint(&before);
    ir_.SetCurrentDebugLocation(store_.getDebugLoc());
  }

  struct outcome {
    llvm::Value* next;
    llvm::Value* stores;  ///< null if there is no guard
  };

  value_map repeat_steps(llvm::Value* old) {
    value_map again;
    for (llvm::Value* each : update_.olds) again[each] = old;
    for (llvm::Instruction* step : update_.steps) {
      llvm::Instruction* copy = ir_.Insert(step->clone());
      // Promises such as "does not wrap" were made for the values that the serial loop has.
      if (copy->getType()->isIntegerTy()) copy->dropPoisonGeneratingFlags();
      for (llvm::Use& operand : copy->operands()) {
        if (llvm::Value* changed = again.lookup(operand)) operand.set(changed);
      }
      // Only an identity folds. The phi of a loop that is still being built would seem to have any value at all.
      llvm::Value* simpler =
          llvm::isa<llvm::Constant>(old) ? llvm::simplifyInstruction(copy, {store_.getDataLayout()}) : nullptr;
      again[step] = simpler != nullptr ? simpler : copy;
    }
    return again;
  }

  outcome compute(llvm::Value* old) {
    value_map again = repeat_steps(old);
    llvm::Value* next = again.try_emplace(store_.getValueOperand(), store_.getValueOperand()).first->second;
    if (condition_ == nullptr) return {next, nullptr};
    return {next, stores_if_true_ ? again[condition_] : ir_.CreateNot(again[condition_])};
  }

  /// The one instruction that does all the steps, given what they make of its identity.
  std::optional<llvm::AtomicRMWInst::BinOp> integer_operation() const {
    const bool keeps_all_bits = llvm::all_of(update_.steps, [&](const llvm::Instruction* step) {
      const bool is_mask = step->getOpcode() == llvm::Instruction::And && update_.kind != module::update_kind::bit_and;
      return step->getType()->isIntegerTy() && bits_of(step) >= type_->getScalarSizeInBits() && !is_mask;
    });
    if (!type_->isIntegerTy() || !keeps_all_bits) return std::nullopt;
    switch (update_.kind) {
      case module::update_kind::add: return llvm::AtomicRMWInst::Add;
      case module::update_kind::bit_and: return llvm::AtomicRMWInst::And;
      case module::update_kind::bit_or: return llvm::AtomicRMWInst::Or;
      case module::update_kind::bit_xor: return llvm::AtomicRMWInst::Xor;
      default: return std::nullopt;
    }
  }

  llvm::Value* apply(llvm::AtomicRMWInst::BinOp operation, llvm::Value* operand) {
    return ir_.CreateAtomicRMW(operation, store_.getPointerOperand(), operand, store_.getAlign(), relaxed);
  }

  /// Swapping is slow where many meet, and an atomic sum may round otherwise than the steps do. So such steps get one
  /// swap. If that fails, the place is shared, and its rounding depends on the order in any case.
  llvm::Value* add_reals(llvm::Instruction& before) {
    const auto is_choice = llvm::IsaPred<llvm::SelectInst>;
    const bool is_one_sum = llvm::count_if(update_.steps, std::not_fn(is_choice)) == 1 &&
                            llvm::none_of(update_.steps, llvm::IsaPred<llvm::CallInst>);
    llvm::Value* term = compute(llvm::ConstantFP::getNegativeZero(type_)).next;
    // NVIDIA's atomic sum of floats takes subnormals for zero. Beside a term this large they make no difference.
    llvm::Value* may_add = !type_->isFloatTy()
                               ? ir_.getTrue()
                               : ir_.CreateFCmpUGE(ir_.CreateUnaryIntrinsic(llvm::Intrinsic::fabs, term),
                                                   llvm::ConstantFP::get(type_, 0x1p-100));
    llvm::Instruction* adding = nullptr;
    llvm::Instruction* swapping = nullptr;
    llvm::SplitBlockAndInsertIfThenElse(is_one_sum ? may_add : ir_.getFalse(), &before, &adding, &swapping);
    move_to(*adding);
    llvm::Value* added_to = apply(llvm::AtomicRMWInst::FAdd, term);
    return merged({added_to, adding}, {swap_in(*swapping, may_add, adding->getParent()), swapping});
  }

  /// Tries until the swap succeeds or would change nothing. If `gives_up`, it goes to `instead` after a failure.
  llvm::Value* swap_in(llvm::Instruction& before, llvm::Value* gives_up, llvm::BasicBlock* instead) {
    move_to(before);
    llvm::IntegerType* bits = ir_.getIntNTy(type_->getScalarSizeInBits());
    llvm::LoadInst* first = ir_.CreateAlignedLoad(bits, store_.getPointerOperand(), store_.getAlign());
    first->setAtomic(relaxed);
    llvm::BasicBlock* start = before.getParent();
    llvm::BasicBlock* done = start->splitBasicBlock(&before);
    const auto new_block = [&] { return llvm::BasicBlock::Create(ir_.getContext(), "", start->getParent(), done); };
    llvm::BasicBlock* attempt = new_block();
    llvm::BasicBlock* swap = new_block();
    llvm::BasicBlock* failed = new_block();
    start->getTerminator()->setSuccessor(0, attempt);

    ir_.SetInsertPoint(attempt);
    llvm::PHINode* seen = ir_.CreatePHI(bits, 2);
    llvm::Value* old = ir_.CreateBitCast(seen, type_);
    const auto [value, stores] = compute(old);
    llvm::Value* next = ir_.CreateBitCast(stores != nullptr ? ir_.CreateSelect(stores, value, old) : value, bits);
    ir_.CreateCondBr(ir_.CreateICmpEQ(next, seen), done, swap);

    ir_.SetInsertPoint(swap);
    llvm::Value* swapped =
        ir_.CreateAtomicCmpXchg(store_.getPointerOperand(), seen, next, store_.getAlign(), relaxed, relaxed);
    seen->addIncoming(first, start);
    seen->addIncoming(ir_.CreateExtractValue(swapped, 0), failed);
    ir_.CreateCondBr(ir_.CreateExtractValue(swapped, 1), done, failed);

    ir_.SetInsertPoint(failed);
    gives_up != nullptr ? ir_.CreateCondBr(gives_up, instead, attempt) : ir_.CreateBr(attempt);
    return old;
  }

  const found_update& update_;
  llvm::StoreInst& store_;
  llvm::Type* const type_;
  llvm::IRBuilder<> ir_;
  llvm::Value* condition_ = nullptr;
  bool stores_if_true_ = true;
};

}  // namespace

void make_atomic_if(const found_update& update, llvm::Value* is_shared) {
  update_builder builder(update);
  llvm::Instruction* atomic = nullptr;
  llvm::Instruction* plain = nullptr;
  llvm::SplitBlockAndInsertIfThenElse(is_shared, update.store, &atomic, &plain);
  llvm::Value* shared_old = update.can_be_atomic ? builder.atomically(*atomic) : builder.never(*atomic);
  if (llvm::Value* old = builder.merged({shared_old, atomic}, {builder.plainly(*plain), plain}))
    builder.check_from(old);
  update.store->eraseFromParent();
}

}  // namespace ferry::compiler
