// Memory of a fixed size that the items of a group share. In the IR, each is a global variable.
#pragma once

#include <llvm/IR/GlobalVariable.h>

namespace ferry::compiler {

inline constexpr llvm::StringLiteral local_array_attribute = "ferry.local";

/// One that FERRY_LOCAL made, or that a front end marked.
inline bool is_local_array(const llvm::Value& value) {
  const auto* global = llvm::dyn_cast<llvm::GlobalVariable>(&value);
  return global != nullptr &&
         (global->hasAttribute(local_array_attribute) || global->getName().contains("18ferry_group_memory"));
}

}  // namespace ferry::compiler
