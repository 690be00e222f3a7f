#include "compiler/lower/scratch.hpp"

#include <fmt/format.h>
#include <llvm/ADT/SmallVectorExtras.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/Module.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>

#include "compiler/flatten/flatten.hpp"
#include "compiler/ir/failures.hpp"
#include "compiler/ir/instructions.hpp"
#include "compiler/ir/markers.hpp"
#include "compiler/ir/refusal.hpp"
#include "compiler/lower/points_to.hpp"
#include "compiler/stdlib/memory_calls.hpp"

namespace ferry::compiler {
namespace {

std::vector<llvm::CallInst*> count_changes(llvm::Function& function) {
  std::vector<llvm::CallInst*> calls = all_of_kind<llvm::CallInst>(function);
  llvm::erase_if(calls, [](const llvm::CallInst* call) {
    return call->getCalledFunction() == nullptr || !changes_count(*call->getCalledFunction());
  });
  return calls;
}

class scratch_memory {
 public:
  scratch_memory(llvm::Function& function, std::int64_t bytes)
      : function_(function), ir_(&function.getEntryBlock(), function.getEntryBlock().begin()), bytes_(bytes) {
    memory_ = ir_.CreateAlloca(llvm::ArrayType::get(ir_.getInt64Ty(), (bytes + 7) / 8));
    memory_->setAlignment(llvm::Align(16));
    state_ = ir_.CreateAlloca(ir_.getInt64Ty());
    ir_.CreateStore(ir_.getInt64(0), state_);
  }

  void allocate(llvm::CallInst& wish) {
    ir_.SetInsertPoint(&wish);
    llvm::Value* found =
        call("scratch_allocate", ir_.getPtrTy(), {ir_.getInt64(bytes_), wish.getArgOperand(0), wish.getArgOperand(1)});
    fail_if(ir_.CreateIsNull(found), wish,
            fmt::format("the iteration needs more than its {} bytes of scratch memory; build with a larger "
                        "-DFERRY_SCRATCH_BYTES, or give each iteration a slice of a vector",
                        bytes_));
    replace(wish, found);
  }

  void deallocate(llvm::CallInst& wish) {
    ir_.SetInsertPoint(&wish);
    llvm::Instruction* freeing =
        llvm::SplitBlockAndInsertIfThen(ir_.CreateIsNotNull(wish.getArgOperand(0)), &wish, false);
    call("scratch_free", ir_.getVoidTy(), {own_offset(wish.getArgOperand(0), *freeing)});
    wish.eraseFromParent();
  }

  void measure(llvm::CallInst& wish) {
    replace(wish, call("scratch_size", ir_.getInt64Ty(), {own_offset(wish.getArgOperand(0), wish)}));
  }

  /// The same pointer if it is into this memory, and otherwise null.
  llvm::Value* if_own(llvm::Value* pointer, llvm::Instruction& before) {
    ir_.SetInsertPoint(&before);
    llvm::Value* offset = ir_.CreatePtrDiff(ir_.getInt8Ty(), pointer, memory_);
    // The optimiser would take the sum for the pointer that it came from.
    llvm::Value* own = ir_.CreatePtrAdd(memory_, ir_.CreateFreeze(offset));
    return ir_.CreateSelect(ir_.CreateICmpULT(offset, ir_.getInt64(bytes_)), own,
                            llvm::ConstantPointerNull::get(ir_.getPtrTy()));
  }

  void forbid_leaks(const llvm::DebugLoc& place) {
    for (llvm::ReturnInst* end : all_of_kind<llvm::ReturnInst>(function_)) {
      end->setDebugLoc(place);
      ir_.SetInsertPoint(end);
      fail_if(ir_.CreateIsNotNull(ir_.CreateLoad(ir_.getInt64Ty(), state_)), *end,
              "the iteration ended without freeing what it allocated, which is gone on a device; free it, or allocate "
              "it before the loop");
    }
  }

 private:
  llvm::Value* own_offset(llvm::Value* pointer, llvm::Instruction& before) {
    ir_.SetInsertPoint(&before);
    llvm::Value* offset = ir_.CreatePtrDiff(ir_.getInt8Ty(), pointer, memory_);
    fail_if(ir_.CreateICmpUGT(offset, ir_.getInt64(bytes_)), before,
            "the body freed or resized memory that the iteration did not allocate, which a device cannot do for the "
            "host; do that before or after the loop");
    ir_.SetInsertPoint(&before);
    return offset;
  }

  llvm::Value* call(llvm::StringRef name, llvm::Type* result, std::vector<llvm::Value*> arguments) {
    arguments.insert(arguments.begin(), {memory_, state_});
    const auto types = llvm::map_to_vector(arguments, [](const llvm::Value* each) { return each->getType(); });
    return ir_.CreateCall(
        function_.getParent()->getOrInsertFunction(name, llvm::FunctionType::get(result, types, false)), arguments);
  }

  llvm::Function& function_;
  llvm::IRBuilder<> ir_;
  const std::int64_t bytes_;
  llvm::AllocaInst* memory_;
  llvm::AllocaInst* state_;
};

/// Returns whether the references to the host's objects are counted.
bool expand_counts(loop_code& loop, llvm::Function& function, inliner& calls, optimizer& passes) {
  const std::vector<llvm::CallInst*> changes = count_changes(function);
  if (changes.empty()) return false;
  const points_to targets(loop, function);
  const auto is_hosts = [&](llvm::CallInst* end) { return !targets.of(end->getArgOperand(0)).is_own(); };
  const bool counts_all = !all_markers(function, marker::reads_count).empty() || targets.stores_pointers_outside() ||
                          llvm::any_of(all_markers(function, marker::ends_owner), is_hosts);
  if (counts_all || !all_markers(function, marker::allocate).empty()) {
    calls.follow_counts(true);
    flatten(loop, function, calls, passes);
    calls.follow_counts(false);
  } else {
    for (llvm::CallInst* each : changes) each->eraseFromParent();
  }
  return counts_all;
}

}  // namespace

bool manages_memory(llvm::Function& function) {
  return !count_changes(function).empty() ||
         llvm::any_of(
             std::array{marker::allocate, marker::deallocate, marker::size_of, marker::reads_count, marker::ends_owner},
             [&](marker kind) { return !all_markers(function, kind).empty(); });
}

void allocate_scratch(loop_code& loop, llvm::Function& function, inliner& calls, optimizer& passes) {
  const bool counts_all = expand_counts(loop, function, calls, passes);
  for (const marker note : {marker::reads_count, marker::ends_owner}) {
    for (llvm::CallInst* each : all_markers(function, note)) each->eraseFromParent();
  }
  for (llvm::CallInst* each : all_markers(function, marker::deallocate)) {
    if (const auto source = source_number(*llvm::getUnderlyingObject(each->getArgOperand(0)))) {
      throw refusal(*each, fmt::format("the body frees or resizes '{}', which a device cannot do for the host; size it "
                                       "before the loop",
                                       loop.source(*source).path.name));
    }
  }

  const std::vector<llvm::CallInst*> allocations = all_markers(function, marker::allocate);
  scratch_memory scratch(function, allocations.empty() ? 0 : loop.description().traits.scratch_bytes);
  if (!allocations.empty()) scratch.forbid_leaks(allocations.front()->getDebugLoc());
  for (llvm::CallInst* each : allocations) scratch.allocate(*each);
  for (llvm::CallInst* each : all_markers(function, marker::deallocate)) scratch.deallocate(*each);
  for (llvm::CallInst* each : all_markers(function, marker::size_of)) scratch.measure(*each);
  for (llvm::CallInst* each : all_markers(function, marker::counted))
    replace(*each, counts_all ? each->getArgOperand(0) : scratch.if_own(each->getArgOperand(0), *each));
  flatten(loop, function, calls, passes);
}

}  // namespace ferry::compiler
