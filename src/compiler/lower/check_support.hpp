// Refuses a body that still has a call or a type which no device can run.
#pragma once

#include <llvm/IR/Function.h>
#include <string>

#include "compiler/ir/refusal.hpp"
#include "module/offered_words.hpp"

namespace ferry::compiler {

using module::or_host_only;

/// A call or a type that no device has. Each line with one is a mistake of its own.
struct unsupported_use : refusal {
  using refusal::refusal;
};

/// A call of a function whose body another file may have.
struct unseen_callee : unsupported_use {
  unseen_callee(const llvm::Instruction& at, std::string message, std::string callee)
      : unsupported_use(at, std::move(message)), symbol(std::move(callee)) {}

  std::string symbol;
};

/// Refuses the calls and types, left after flattening, that no device has. Of several, it names the likeliest cause.
void check_support(llvm::Function& function);

}  // namespace ferry::compiler
