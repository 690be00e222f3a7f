#pragma once

// Turns LLVM's errors into exceptions.

#include <llvm/ADT/Twine.h>
#include <llvm/Support/Error.h>

#include <stdexcept>

namespace ferry::link {

inline void checked(llvm::Error problem, const llvm::Twine& action) {
  if (problem) throw std::runtime_error((action + ": " + llvm::toString(std::move(problem))).str());
}

template <class Value>
Value checked(llvm::Expected<Value> result, const llvm::Twine& action) {
  checked(result.takeError(), action);
  return std::move(*result);
}

}  // namespace ferry::link
