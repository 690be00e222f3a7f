#pragma once

// Recognises a thread's own sums and extremes, in unoptimised code. The variables must be ones that the body only
// loads and stores.

#include <optional>

#include "plugin/openmp/variables.hpp"

namespace ferry::compiler {

template <class Access>
std::vector<Access*> accesses_in(const worksharing_loop& loop, llvm::AllocaInst& variable) {
  std::vector<Access*> found;
  for (llvm::User* user : variable.users()) {
    if (llvm::isa<Access>(user) && loop.contains(*user)) found.push_back(llvm::cast<Access>(user));
  }
  return found;
}

/// Whether the body only adds to the variable or subtracts from it, and uses its value for nothing else.
bool is_sum(const worksharing_loop& loop, const thread_variable& variable);

/// `results` are the variables that may be set along with the extreme.
std::optional<fold> match_extreme(const worksharing_loop& loop, const thread_variable& variable,
                                  llvm::ArrayRef<thread_variable> results);

}  // namespace ferry::compiler
