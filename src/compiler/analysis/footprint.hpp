#pragma once

#include <memory>

#include "compiler/instructions.hpp"
#include "compiler/loop_code.hpp"

namespace ferry::compiler {

/// Says, in terms of the indices and scalars, where the accesses of one hook fall and when they happen.
class footprint_analysis {
 public:
  footprint_analysis(loop_code& loop, llvm::Function& function);
  footprint_analysis(const footprint_analysis&) = delete;
  footprint_analysis& operator=(const footprint_analysis&) = delete;
  ~footprint_analysis();

  /// Sets the nodes, the offset and the guard.
  void describe(const memory_access& access, module::access& described);

 private:
  struct analyses;
  class translation;

  loop_code& loop_;
  std::unique_ptr<analyses> analyses_;
};

/// Whether the indices and scalars decide the offset, apart from a choice among offsets that they decide.
bool is_bounded(const module::access& access);

}  // namespace ferry::compiler
