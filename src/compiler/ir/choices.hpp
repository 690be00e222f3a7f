#pragma once

// Turns an index into a short array into a choice among its elements.

#include <llvm/IR/IRBuilder.h>

#include <cstdint>
#include <optional>
#include <vector>

namespace ferry::compiler {

/// An index that is known only at run time, into a short array.
struct choice {
  llvm::Value* index;
  std::int64_t stride;
  std::int64_t count;
};

struct split_offset {
  std::int64_t constant = 0;
  std::vector<choice> choices;
};

/// Nothing unless each index is a constant or a choice.
std::optional<split_offset> split(const llvm::GetElementPtrInst& step);

struct leading_part {
  std::int64_t offset;  ///< that the leading constant indices give
  std::int64_t size;    ///< of what they lead to, which is the array that the next index enters; zero if there are none
};

leading_part leading_offset(const llvm::GetElementPtrInst& step);

/// Selects among the values at each offset that the choices can give.
llvm::Value* choose(llvm::IRBuilder<>& builder, std::int64_t offset, llvm::ArrayRef<choice> choices,
                    llvm::function_ref<llvm::Value*(std::int64_t)> value_at);

}  // namespace ferry::compiler
