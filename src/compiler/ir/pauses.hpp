#pragma once

// A work-item with barriers runs in stretches. Each ends at a pause, which is a call of `ferry.pause(number)`. An even
// number stands for a barrier. An odd one is a yield, where an item only lets the rest of its group catch up.

#include <llvm/IR/Constants.h>
#include <llvm/IR/Instructions.h>

#include <optional>

namespace ferry::compiler {

inline constexpr llvm::StringLiteral pause_function = "ferry.pause";
/// A front end calls this where it wants a yield. The hook then has no others, so that all items count them alike.
inline constexpr llvm::StringLiteral yield_function = "ferry.yield";
/// This metadata marks a value that must outlive its stretch.
inline constexpr llvm::StringLiteral kept_mark = "ferry.kept";

struct pause_point {
  unsigned number = 0;

  /// The place counts from 1, since a hook's start has the number 0.
  static pause_point at(unsigned place, bool is_yield) { return {2 * place + (is_yield ? 1 : 0)}; }
  bool is_yield() const { return number % 2 == 1; }
};

inline std::optional<pause_point> as_pause(const llvm::Instruction& at) {
  const auto* call = llvm::dyn_cast<llvm::CallInst>(&at);
  if (call == nullptr || call->getCalledOperand()->getName() != pause_function) return std::nullopt;
  return pause_point{static_cast<unsigned>(llvm::cast<llvm::ConstantInt>(call->getArgOperand(0))->getZExtValue())};
}

inline bool is_kept(const llvm::Instruction& at) { return at.hasMetadata(kept_mark); }

}  // namespace ferry::compiler
