#include "compiler/flatten/recursion.hpp"

#include <fmt/format.h>
#include <llvm/ADT/DepthFirstIterator.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/Module.h>
#include <llvm/Transforms/Utils/Cloning.h>
#include <llvm/Transforms/Utils/Local.h>

#include <map>
#include <memory>

#include "compiler/flatten/single_loop.hpp"
#include "compiler/flatten/spill.hpp"
#include "compiler/ir/failures.hpp"
#include "compiler/ir/instructions.hpp"
#include "compiler/ir/markers.hpp"

namespace ferry::compiler {
namespace {

using llvm::AllocaInst;
using llvm::BasicBlock;
using llvm::CallInst;
using llvm::Instruction;

/// Marks the arrays of frames. They are dead outside their own recursion, so one round it need not save them.
constexpr llvm::StringLiteral frames_metadata = "ferry.frames";

// While the bodies are simplified, these calls stand for the jumps. Each takes a head's number, and all the *channels*:
// the variables through which arguments and results pass.
constexpr llvm::StringLiteral enter_function = "ferry.enter";
constexpr llvm::StringLiteral recurse_function = "ferry.recurse";
constexpr llvm::StringLiteral leave_function = "ferry.leave";
constexpr llvm::StringLiteral choose_function = "ferry.choose_head";

std::vector<CallInst*> calls_named(llvm::Function& function, llvm::StringRef name) {
  std::vector<CallInst*> calls = all_of_kind<CallInst>(function);
  llvm::erase_if(calls, [&](const CallInst* call) { return call->getCalledOperand()->getName() != name; });
  return calls;
}

AllocaInst* new_variable(llvm::Function& function, llvm::Type* type, llvm::Align aligned = llvm::Align(8)) {
  AllocaInst* made = llvm::IRBuilder<>(&function.getEntryBlock(), function.getEntryBlock().begin()).CreateAlloca(type);
  made->setAlignment(aligned);
  return made;
}

/// Puts all the bodies into one function, with channels in place of parameters.
class head_merger {
 public:
  head_merger(const std::vector<recursion_head>& heads, llvm::CallBase& outer)
      : heads_(heads),
        first_(head_called_by(heads, outer)),
        plan_(plan_parameters(heads, outer)),
        ir_(outer.getContext()) {
    merged_ = llvm::Function::Create(outer.getFunctionType(), llvm::GlobalValue::InternalLinkage, "ferry.recursion",
                                     outer.getModule());
  }

  llvm::Function& run() {
    ir_.SetInsertPoint(new_block());
    for (const auto& [head, plan] : llvm::zip(heads_, plan_)) {
      channels& own = channels_.emplace_back();
      for (const auto& [parameter, planned] : llvm::zip(head.body->args(), plan))
        own.arguments.push_back(
            new_channel(planned.by == passing::way::contents ? bytes_type(planned) : parameter.getType()));
      if (!head.body->getReturnType()->isVoidTy()) own.result = new_channel(head.body->getReturnType());
    }
    std::vector<llvm::Value*> arguments;
    for (llvm::Argument& each : merged_->args()) arguments.push_back(&each);
    send(first_, arguments);
    BasicBlock* done = new_block();
    llvm::SwitchInst* choice = ir_.CreateSwitch(jump(choose_function, first_), done);
    ir_.SetInsertPoint(done);
    llvm::Value* result = receive(first_, arguments);
    result != nullptr ? ir_.CreateRet(result) : ir_.CreateRetVoid();
    for (int head = 0; head < std::ssize(heads_); ++head) choice->addCase(ir_.getInt32(head), add_body(head, *done));
    return *merged_;
  }

 private:
  struct channels {
    std::vector<AllocaInst*> arguments;
    AllocaInst* result = nullptr;
  };

  BasicBlock* new_block() { return BasicBlock::Create(ir_.getContext(), "", merged_); }
  llvm::Type* bytes_type(const passing& planned) { return llvm::ArrayType::get(ir_.getInt8Ty(), planned.bytes); }
  AllocaInst* new_channel(llvm::Type* type) {
    all_channels_.push_back(new_variable(*merged_, type));
    return llvm::cast<AllocaInst>(all_channels_.back());
  }

  CallInst* jump(llvm::StringRef name, int head) {
    std::vector<llvm::Value*> arguments{ir_.getInt32(head)};
    llvm::append_range(arguments, all_channels_);
    CallInst* call = ir_.CreateCall(
        merged_->getParent()->getOrInsertFunction(name, llvm::FunctionType::get(ir_.getInt32Ty(), true)), arguments);
    call->setDoesNotThrow();
    call->setCannotMerge();
    call->setCannotDuplicate();
    return call;
  }

  void copy(llvm::Value* to, llvm::Value* from, const passing& planned) {
    const llvm::DataLayout& layout = merged_->getDataLayout();
    // The accesses that the parameter had are no wider than its object's alignment allows.
    const auto aligned = [&](llvm::Value* pointer) {
      return llvm::isa<llvm::Argument>(pointer) ? llvm::Align(1) : llvm::getKnownAlignment(pointer, layout);
    };
    ir_.CreateMemCpy(to, aligned(to), from, aligned(from), planned.bytes);
  }

  void send(int head, llvm::ArrayRef<llvm::Value*> arguments) {
    for (const auto& [argument, planned, channel] : llvm::zip(arguments, plan_[head], channels_[head].arguments)) {
      if (planned.by == passing::way::value) ir_.CreateStore(argument, channel);
      if (planned.by == passing::way::contents) copy(channel, argument, planned);
    }
  }

  /// Null for a function that returns nothing.
  llvm::Value* receive(int head, llvm::ArrayRef<llvm::Value*> arguments) {
    for (const auto& [argument, planned, channel] : llvm::zip(arguments, plan_[head], channels_[head].arguments)) {
      if (planned.comes_back) copy(argument, channel, planned);
    }
    AllocaInst* result = channels_[head].result;
    return result != nullptr ? ir_.CreateLoad(result->getAllocatedType(), result) : nullptr;
  }

  /// Returns its first block.
  BasicBlock* add_body(int head, BasicBlock& done) {
    BasicBlock* start = new_block();
    ir_.SetInsertPoint(start);
    ir_.SetCurrentDebugLocation({});
    jump(enter_function, head);
    llvm::ValueToValueMapTy copied;
    llvm::Function& body = *heads_[head].body;
    for (const auto& [parameter, planned, channel] : llvm::zip(body.args(), plan_[head], channels_[head].arguments)) {
      if (planned.by == passing::way::contents) {
        copied[&parameter] = new_variable(*merged_, bytes_type(planned), llvm::Align(16));
        copy(copied[&parameter], channel, planned);
      } else if (planned.by == passing::way::value) {
        copied[&parameter] = ir_.CreateLoad(parameter.getType(), channel);
      } else {
        copied[&parameter] = merged_->getArg(planned.outer);
      }
    }
    llvm::SmallVector<BasicBlock*> blocks;
    for (BasicBlock& block : body)
      copied[&block] = blocks.emplace_back(llvm::CloneBasicBlock(&block, copied, "", merged_));
    llvm::remapInstructionsInBlocks(blocks, copied);
    ir_.CreateBr(blocks.front());

    for (BasicBlock* block : blocks) {
      for (Instruction& at : llvm::make_early_inc_range(*block)) {
        ir_.SetInsertPoint(&at);
        if (const auto* local = llvm::dyn_cast<AllocaInst>(&at); local != nullptr && block == blocks.front()) {
          at.moveBefore(&merged_->getEntryBlock().front());
        } else if (const int callee = head_called_by(heads_, at); callee >= 0) {
          const std::vector<llvm::Value*> arguments(at.op_begin(), llvm::cast<CallInst>(at).arg_end());
          send(callee, arguments);
          jump(recurse_function, callee);
          if (llvm::Value* result = receive(callee, arguments)) at.replaceAllUsesWith(result);
          at.eraseFromParent();
        } else if (const auto* end = llvm::dyn_cast<llvm::ReturnInst>(&at)) {
          for (const auto& [parameter, planned, channel] :
               llvm::zip(body.args(), plan_[head], channels_[head].arguments)) {
            if (planned.comes_back) copy(channel, copied[&parameter], planned);
          }
          if (end->getReturnValue() != nullptr) ir_.CreateStore(end->getReturnValue(), channels_[head].result);
          jump(leave_function, head);
          ir_.CreateBr(&done);
          at.eraseFromParent();
        }
      }
    }
    return start;
  }

  const std::vector<recursion_head>& heads_;
  const int first_;
  const std::vector<std::vector<passing>> plan_;
  llvm::IRBuilder<> ir_;
  llvm::Function* merged_;
  std::vector<channels> channels_;
  std::vector<llvm::Value*> all_channels_;
};

/// Replaces the calls that stand for jumps by the jumps, and saves what outlives each.
class frame_builder {
 public:
  frame_builder(llvm::Function& function, std::int64_t most_frames)
      : function_(function),
        most_frames_(most_frames),
        ir_(function.getContext()),
        choice_(*calls_named(function, choose_function).front()),
        entries_(calls_named(function, enter_function)),
        sites_(calls_named(function, recurse_function)),
        exits_(calls_named(function, leave_function)) {}

  void run() {
    for (CallInst* each : llvm::concat<CallInst* const>(sites_, exits_)) isolate(*each);
    for (CallInst* entry : entries_) {
      for (BasicBlock* block : llvm::depth_first(entry->getParent())) inside_.insert(block);
    }
    // What follows an exit runs once, after the outermost call.
    for (CallInst* exit : exits_) {
      for (BasicBlock* block : llvm::depth_first(after(*exit))) inside_.erase(block);
    }
    depth_ = new_variable(function_, ir_.getInt32Ty());
    llvm::IRBuilder<>(&choice_).CreateStore(ir_.getInt32(0), depth_);

    recompute_addresses();
    const std::vector<AllocaInst*> framed = locals_that_outlive_calls();
    save_live_values();
    for (AllocaInst* local : framed) move_to_frames(*local);
    // The spiller needs something to move, even of a frame that saves nothing.
    if (sites_.size() > 1 || arrays_.empty()) waiting_ = new_frames(ir_.getInt16Ty(), most_frames_);
    // A pointer to a local in a frame would lead to another frame's, once that had taken its place.
    if (framed.empty()) prepare_spilling();
    add_jumps();
  }

 private:
  /// Gives the call a block of its own.
  static void isolate(CallInst& call) { call.getParent()->splitBasicBlock(&call)->splitBasicBlock(call.getNextNode()); }
  static BasicBlock* after(CallInst& call) { return call.getParent()->getSingleSuccessor(); }
  static Instruction* place_of(const llvm::Use& use) {
    auto* user = llvm::cast<Instruction>(use.getUser());
    const auto* phi = llvm::dyn_cast<llvm::PHINode>(user);
    return phi != nullptr ? phi->getIncomingBlock(use)->getTerminator() : user;
  }
  bool is_inside(const llvm::Value* value) const {
    const auto* made = llvm::dyn_cast<Instruction>(value);
    return made != nullptr && inside_.contains(made->getParent());
  }

  /// Gives each use its own value, made just before it.
  static void replace_at_each_use(Instruction& old, llvm::function_ref<llvm::Value*(Instruction&)> make) {
    llvm::DenseMap<Instruction*, llvm::Value*> made;  // a phi needs one value for each block
    for (llvm::Use& use : llvm::make_early_inc_range(old.uses())) {
      llvm::Value*& value = made[place_of(use)];
      if (value == nullptr) value = make(*place_of(use));
      use = value;
    }
    old.eraseFromParent();
  }

  /// The address of a member is cheaper to compute again than to save.
  void recompute_addresses() {
    const std::vector<llvm::GetElementPtrInst*> steps = all_of_kind<llvm::GetElementPtrInst>(function_);
    for (llvm::GetElementPtrInst* step : llvm::reverse(steps)) {
      if (!step->hasAllConstantIndices()) continue;
      replace_at_each_use(*step, [&](Instruction& before) {
        Instruction* again = step->clone();
        again->insertBefore(&before);
        return again;
      });
    }
  }

  std::vector<AllocaInst*> locals_that_outlive_calls() {
    llvm::DenseSet<const BasicBlock*> late;
    for (CallInst* site : sites_) {
      for (BasicBlock* block : llvm::depth_first(after(*site))) late.insert(block);
    }
    const std::function<bool(const llvm::Value&)> may_outlive = [&](const llvm::Value& pointer) {
      return llvm::any_of(pointer.uses(), [&](const llvm::Use& use) {
        auto& user = *llvm::cast<Instruction>(use.getUser());
        if (llvm::isa<llvm::GetElementPtrInst>(user)) return may_outlive(user);
        const auto access = as_access(user);
        const bool is_kept =
            access ? use.getOperandNo() != access->pointer_operand : !llvm::isa<llvm::MemIntrinsic>(user);
        return is_kept || late.contains(user.getParent());
      });
    };
    std::vector<AllocaInst*> locals = all_of_kind<AllocaInst>(function_);
    llvm::erase_if(locals, [&](const AllocaInst* local) {
      return local == depth_ || llvm::is_contained(choice_.args(), local) || is_in_frames(*local) ||
             !local->isStaticAlloca() || !may_outlive(*local);
    });
    return locals;
  }

  /// The blocks at whose start a value is still needed.
  static llvm::DenseSet<const BasicBlock*> live_in(const Instruction& value) {
    llvm::DenseSet<const BasicBlock*> live;
    std::vector<const BasicBlock*> pending;
    for (const llvm::Use& use : value.uses()) pending.push_back(place_of(use)->getParent());
    while (!pending.empty()) {
      const BasicBlock* block = pending.back();
      pending.pop_back();
      if (block != value.getParent() && live.insert(block).second)
        llvm::append_range(pending, llvm::predecessors(block));
    }
    return live;
  }

  AllocaInst* new_frames(llvm::Type* type, std::int64_t count) {
    AllocaInst* frames = new_variable(function_, llvm::ArrayType::get(type, count), llvm::Align(16));
    frames->setMetadata(frames_metadata, llvm::MDNode::get(ir_.getContext(), {}));
    return arrays_.emplace_back(frames);
  }

  llvm::Value* in_own_frame(AllocaInst& frames) {
    llvm::Value* depth = ir_.CreateZExt(ir_.CreateLoad(ir_.getInt32Ty(), depth_), ir_.getInt64Ty());
    return ir_.CreateInBoundsGEP(frames.getAllocatedType(), &frames, {ir_.getInt64(0), depth});
  }

  void save_live_values() {
    std::vector<std::pair<Instruction*, std::vector<CallInst*>>> saved;
    for (Instruction& value : llvm::instructions(function_)) {
      if (!is_inside(&value) || value.use_empty()) continue;
      const llvm::DenseSet<const BasicBlock*> live = live_in(value);
      std::vector<CallInst*> across;
      llvm::copy_if(sites_, std::back_inserter(across),
                    [&](CallInst* site) { return live.contains(site->getParent()); });
      if (!across.empty()) saved.emplace_back(&value, std::move(across));
    }

    // A frame waits at one call, so the calls share their arrays. What may be a pointer keeps apart from other values.
    std::map<std::pair<const void*, int>, AllocaInst*> arrays;
    std::map<std::pair<const void*, const CallInst*>, int> used;
    for (const auto& [value, across] : saved) {
      llvm::Type* type = value->getType();
      const bool is_number = type->isFloatingPointTy() || (type->isIntegerTy() && type->getIntegerBitWidth() < 64);
      const void* kind = is_number ? static_cast<const void*>(type) : value;
      AllocaInst* variable = llvm::DemoteRegToStack(*value, false, function_.getEntryBlock().begin());
      for (CallInst* site : across) {
        AllocaInst*& frames = arrays[{kind, used[{kind, site}]++}];
        if (frames == nullptr) frames = new_frames(type, most_frames_);
        saves_[site].emplace_back(variable, frames);
      }
    }
  }

  void move_to_frames(AllocaInst& local) {
    const std::uint64_t bytes = local.getAllocationSize(local.getDataLayout()).value_or(llvm::TypeSize::getFixed(0));
    llvm::Type* padded = llvm::ArrayType::get(ir_.getInt8Ty(), llvm::alignTo(bytes, local.getAlign()));
    AllocaInst* frames = new_frames(padded, most_frames_);
    frames->setAlignment(std::max(frames->getAlign(), local.getAlign()));
    replace_at_each_use(local, [&](Instruction& before) {
      ir_.SetInsertPoint(&before);
      return in_own_frame(*frames);
    });
  }

  void add_to_depth(int step) {
    ir_.CreateStore(ir_.CreateNSWAdd(ir_.CreateLoad(ir_.getInt32Ty(), depth_), ir_.getInt32(step)), depth_);
  }

  /// Continues at the end of the call's block, which has lost its branch.
  void cut_at(CallInst& call) {
    BasicBlock* block = call.getParent();
    block->getTerminator()->eraseFromParent();
    ir_.SetInsertPoint(block);
  }

  BasicBlock* new_block() { return BasicBlock::Create(ir_.getContext(), "", &function_); }
  llvm::Value* depth() { return ir_.CreateLoad(ir_.getInt32Ty(), depth_); }

  void prepare_spilling() {
    spilled_ = new_variable(function_, ir_.getInt64Ty());
    llvm::IRBuilder<>(&choice_).CreateStore(ir_.getInt64(0), spilled_);
    spiller_ = std::make_unique<frame_spiller>(arrays_, most_frames_, *spilled_);
    if (!spiller_->can_spill()) spiller_.reset();
  }

  /// The block through which calls of a head go, once they have filled a frame. It sees to it that another is free.
  BasicBlock* add_descent(CallInst& entry, const CallInst& site) {
    BasicBlock* descent = new_block();
    BasicBlock* full = new_block();
    ir_.SetInsertPoint(descent);
    ir_.SetCurrentDebugLocation(site.getDebugLoc());
    add_to_depth(1);
    ir_.CreateCondBr(ir_.CreateICmpEQ(depth(), ir_.getInt32(most_frames_)), full, entry.getParent());
    ir_.SetInsertPoint(full);
    if (spiller_) {
      spiller_->move_out(ir_);
      ir_.CreateStore(ir_.getInt32(0), depth_);
      ir_.CreateBr(entry.getParent());
    } else {
      insert_failure(*ir_.CreateUnreachable(),
                     fmt::format("the recursion went more than {} calls deep; build with a larger "
                                 "-DFERRY_RECURSION_DEPTH, or rewrite it as a loop",
                                 most_frames_));
    }
    return descent;
  }

  /// Leaves a call: for the frame before, or else for what follows the outermost call.
  void add_ascent(CallInst& exit, BasicBlock& pop) {
    BasicBlock* done = after(exit);
    BasicBlock* empty = spiller_ ? new_block() : done;
    cut_at(exit);
    ir_.CreateCondBr(ir_.CreateIsNull(depth()), empty, &pop);
    if (!spiller_) return;
    BasicBlock* refill = new_block();
    ir_.SetInsertPoint(empty);
    ir_.CreateCondBr(ir_.CreateIsNull(ir_.CreateLoad(ir_.getInt64Ty(), spilled_)), done, refill);
    ir_.SetInsertPoint(refill);
    spiller_->move_in(ir_);
    ir_.CreateStore(ir_.getInt32(most_frames_), depth_);
    ir_.CreateBr(&pop);
  }

  void add_jumps() {
    BasicBlock* pop = new_block();
    BasicBlock* lost = new_block();
    llvm::IRBuilder<>(lost).CreateUnreachable();
    ir_.SetInsertPoint(pop);
    ir_.SetCurrentDebugLocation({});
    add_to_depth(-1);
    llvm::Value* waiting = ir_.getInt16(0);
    if (waiting_ != nullptr) waiting = ir_.CreateLoad(ir_.getInt16Ty(), in_own_frame(*waiting_));
    llvm::SwitchInst* resumption = ir_.CreateSwitch(waiting, lost);

    std::map<const llvm::Value*, BasicBlock*> descents;  // by the number of the head
    for (const auto [number, site] : llvm::enumerate(sites_)) {
      BasicBlock* resumed = after(*site);
      ir_.SetInsertPoint(&resumed->front());
      for (const auto& [variable, frames] : saves_[site])
        ir_.CreateStore(ir_.CreateLoad(variable->getAllocatedType(), in_own_frame(*frames)), variable);
      // The last needs no test.
      site == sites_.back() ? resumption->setDefaultDest(resumed) : resumption->addCase(ir_.getInt16(number), resumed);

      BasicBlock*& descent = descents[site->getArgOperand(0)];
      const auto is_callee = [&](const CallInst* entry) { return entry->getArgOperand(0) == site->getArgOperand(0); };
      if (descent == nullptr) descent = add_descent(**llvm::find_if(entries_, is_callee), *site);
      cut_at(*site);
      for (const auto& [variable, frames] : saves_[site])
        ir_.CreateStore(ir_.CreateLoad(variable->getAllocatedType(), variable), in_own_frame(*frames));
      if (waiting_ != nullptr) ir_.CreateStore(ir_.getInt16(number), in_own_frame(*waiting_));
      ir_.CreateBr(descent);
    }
    for (CallInst* exit : exits_) add_ascent(*exit, *pop);
    for (CallInst* each : llvm::concat<CallInst* const>(entries_, sites_, exits_)) each->eraseFromParent();
    replace(choice_, choice_.getArgOperand(0));
    llvm::removeUnreachableBlocks(function_);
  }

  llvm::Function& function_;
  const std::int64_t most_frames_;
  llvm::IRBuilder<> ir_;
  CallInst& choice_;
  const std::vector<CallInst*> entries_;
  const std::vector<CallInst*> sites_;
  const std::vector<CallInst*> exits_;
  llvm::DenseSet<const BasicBlock*> inside_;
  AllocaInst* depth_ = nullptr;
  AllocaInst* waiting_ = nullptr;  ///< each frame's call, unless it goes without saying
  AllocaInst* spilled_ = nullptr;
  std::vector<AllocaInst*> arrays_;
  std::unique_ptr<frame_spiller> spiller_;
  std::map<const CallInst*, std::vector<std::pair<AllocaInst*, AllocaInst*>>> saves_;  ///< variables and their frames
};

}  // namespace

llvm::Function* loop_over_frames(const std::vector<recursion_head>& heads, llvm::CallBase& outer, std::int64_t depth,
                                 optimizer& passes) {
  llvm::Function& merged = head_merger(heads, outer).run();
  passes.simplify(merged);
  frame_builder(merged, depth).run();
  passes.simplify(merged);
  make_single_loop(merged);
  return &merged;
}

bool is_in_frames(const llvm::Value& pointer) {
  const auto* array = llvm::dyn_cast<llvm::AllocaInst>(llvm::getUnderlyingObject(&pointer));
  return array != nullptr && array->hasMetadata(frames_metadata);
}

}  // namespace ferry::compiler
