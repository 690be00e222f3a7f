#include "compiler/flatten/spill.hpp"

#include <llvm/Transforms/Utils/BasicBlockUtils.h>

#include <numeric>

#include "compiler/ir/failures.hpp"
#include "compiler/ir/llvm_versions.hpp"
#include "compiler/ir/markers.hpp"
#include "module/spill.hpp"

namespace ferry::compiler {

frame_spiller::frame_spiller(llvm::ArrayRef<llvm::AllocaInst*> arrays, std::int64_t frames, llvm::AllocaInst& top)
    : frames_(frames), top_(top) {
  for (llvm::AllocaInst* array : arrays) {
    const std::uint64_t bytes = top.getDataLayout().getTypeAllocSize(array->getAllocatedType()->getArrayElementType());
    const std::uint64_t step = std::gcd(bytes, 8);
    for (std::uint64_t offset = 0; offset < bytes; offset += step)
      pieces_.push_back({array, offset, llvm::IntegerType::get(top.getContext(), 8 * step)});
  }
}

bool frame_spiller::can_spill() const { return pieces_.size() < module::spill_chunk_words; }

llvm::Value* frame_spiller::address_of(llvm::IRBuilder<>& ir, const piece& part, llvm::Value* frame) const {
  llvm::Value* element = ir.CreateInBoundsGEP(part.array->getAllocatedType(), part.array, {ir.getInt64(0), frame});
  return ir.CreateInBoundsPtrAdd(element, ir.getInt64(part.offset));
}

void frame_spiller::for_each_frame(llvm::IRBuilder<>& ir, llvm::function_ref<void(llvm::Value*)> write_body) const {
  const llvm::DebugLoc place = ir.getCurrentDebugLocation();
  llvm::Instruction* end = ir.CreateUnreachable();
  const auto [body, count] = insert_counted_loop(ir.getInt64(frames_), end);
  body->setDebugLoc(place);
  ir.SetInsertPoint(body);
  write_body(count);
  ir.SetInsertPoint(end->getParent());
  end->eraseFromParent();
}

void frame_spiller::move_out(llvm::IRBuilder<>& ir) const {
  for_each_frame(ir, [&](llvm::Value* frame) {
    llvm::Instruction& next = *ir.GetInsertPoint();
    llvm::Value* top =
        insert_marker(next, marker::spill_push, {ir.CreateLoad(ir.getInt64Ty(), &top_), ir.getInt64(pieces_.size())});
    fail_if(ir.CreateIsNull(top), next,
            "the recursion went too deep for the memory that all iterations share; make it end sooner, build with a "
            "larger -DFERRY_RECURSION_DEPTH, or rewrite it as a loop");
    ir.SetInsertPoint(&next);
    ir.CreateStore(top, &top_);
    for (const auto& [number, part] : llvm::enumerate(pieces_)) {
      llvm::Value* word = ir.CreateZExt(ir.CreateLoad(part.type, address_of(ir, part, frame)), ir.getInt64Ty());
      // A frame has slots that its call does not use.
      insert_marker(next, marker::spill_store, {ir.CreateAdd(top, ir.getInt64(number)), ir.CreateFreeze(word)});
    }
  });
}

void frame_spiller::move_in(llvm::IRBuilder<>& ir) const {
  for_each_frame(ir, [&](llvm::Value* count) {
    llvm::Instruction& next = *ir.GetInsertPoint();
    llvm::Value* frame = ir.CreateSub(ir.getInt64(frames_ - 1), count);
    llvm::Value* top = ir.CreateLoad(ir.getInt64Ty(), &top_);
    for (const auto& [number, part] : llvm::enumerate(pieces_)) {
      llvm::Value* word = insert_marker(next, marker::spill_load, {ir.CreateAdd(top, ir.getInt64(number))});
      ir.CreateStore(ir.CreateTrunc(word, part.type), address_of(ir, part, frame));
    }
    ir.CreateStore(insert_marker(next, marker::spill_pop, {top, ir.getInt64(pieces_.size())}), &top_);
  });
}

}  // namespace ferry::compiler
