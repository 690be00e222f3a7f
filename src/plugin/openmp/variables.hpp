#pragma once

// Sorts what a loop's body takes from the code round it, by what an iteration on a device needs of it.

#include <llvm/IR/Instructions.h>

#include <vector>

#include "plugin/openmp/worksharing_loop.hpp"

namespace ferry::compiler {

/// A variable of a thread, and the type in which the body loads and stores it.
struct thread_variable {
  llvm::AllocaInst* place;
  llvm::Type* type;
};

/// Variables that go from one iteration to the next in a way that any grouping of the iterations can follow.
struct fold {
  enum class kind : std::uint8_t {
    clause,   ///< the partial results of the reduction clauses
    sum,      ///< `s += x`
    last,     ///< the body sets it before any read, and it is read after the loop
    extreme,  ///< `if (x < least) { least = x; where = i; }`, with the extreme first
  };

  kind made;
  std::vector<thread_variable> variables;
  llvm::CmpInst::Predicate replaces = llvm::CmpInst::BAD_ICMP_PREDICATE;  ///< of a new extreme and the old one
};

/// A pointer of the body's into an object that each thread has for itself.
struct private_pointer {
  llvm::Value* pointer;
  llvm::AllocaInst* object;
};

struct body_variables {
  std::vector<llvm::Value*> values;       ///< computed before the loop, such as the addresses of shared variables
  std::vector<thread_variable> copies;    ///< only read
  std::vector<llvm::AllocaInst*> locals;  ///< carry nothing into an iteration or out of one
  std::vector<fold> folds;
  /// The rest are worked on in place. The pragma does not vouch for those, since one thread's iterations take turns.
  std::vector<private_pointer> in_place;
  std::vector<private_pointer> partials_in_place;  ///< of reductions over arrays
};

body_variables sort_variables(const worksharing_loop& loop);

}  // namespace ferry::compiler
