// Runs LLVM's own passes on one function at a time.
#pragma once

#include <llvm/IR/Function.h>

#include <memory>

namespace ferry::compiler {

/// Whether loops are rotated and unrolled, or stay as they were written for a person to read.
enum class loop_form : std::uint8_t { optimized, as_written };

/// The few LLVM passes that device code goes through. The device's own compiler does the rest.
class optimizer {
 public:
  explicit optimizer(loop_form form = loop_form::optimized);
  optimizer(const optimizer&) = delete;
  optimizer& operator=(const optimizer&) = delete;
  ~optimizer();

  /// Just enough to make a callee cheap to inline many times.
  void promote_variables(llvm::Function& function);
  /// Keeps every access to memory that the source can reach, whether or not its result matters.
  void drop_dead_branches(llvm::Function& function);
  void drop_dead_code(llvm::Function& function);
  void simplify(llvm::Function& function);
  /// Forwards stores to loads, and puts loops into the form that scalar evolution reads best.
  void optimize(llvm::Function& function);
  /// Unrolls the innermost loop round each instruction, if its trips can be counted.
  void unroll_loops_round(llvm::Function& function, llvm::ArrayRef<llvm::Instruction*> instructions);
  /// Unrolls the loops under `#pragma unroll`, if their trips can be counted. Returns whether the function changed.
  bool unroll_marked_loops(llvm::Function& function);
  void remove_tail_recursion(llvm::Function& function);
  void scalarize_vectors(llvm::Function& function);
  /// Cleans up without merging pointers or inventing operations, so lowered code stays lowered.
  void tidy(llvm::Function& function);
  /// Gives each loop a preheader and one latch, and turns switches into branches.
  void regularize_loops(llvm::Function& function);
  /// Cleans up for the emitter, and makes control flow reducible.
  void finish(llvm::Function& function);

 private:
  struct managers;
  void run(llvm::Function& function, llvm::StringRef pipeline);
  bool unroll(llvm::Function& function);

  loop_form form_;
  std::unique_ptr<managers> managers_;
};

}  // namespace ferry::compiler
