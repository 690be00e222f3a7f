#pragma once

// Lets a recursion go on once its arrays of frames are full, by moving them to the spill memory and back.

#include <llvm/IR/IRBuilder.h>

#include <vector>

namespace ferry::compiler {

/// The code that it writes uses the builder's block, and leaves the builder in a new one. Bytes come back to the place
/// that they left, so an analysis of the arrays need not know of the trip.
class frame_spiller {
 public:
  /// `top` is a variable that starts at zero, and is not zero while any frames are out.
  frame_spiller(llvm::ArrayRef<llvm::AllocaInst*> arrays, std::int64_t frames, llvm::AllocaInst& top);

  /// False if a frame is too large.
  bool can_spill() const;
  void move_out(llvm::IRBuilder<>& ir) const;
  void move_in(llvm::IRBuilder<>& ir) const;

 private:
  /// A part of each frame, of at most a word.
  struct piece {
    llvm::AllocaInst* array;
    std::uint64_t offset;
    llvm::Type* type;
  };

  llvm::Value* address_of(llvm::IRBuilder<>& ir, const piece& part, llvm::Value* frame) const;
  void for_each_frame(llvm::IRBuilder<>& ir, llvm::function_ref<void(llvm::Value*)> write_body) const;

  std::vector<piece> pieces_;
  const std::int64_t frames_;
  llvm::AllocaInst& top_;
};

}  // namespace ferry::compiler
