// The compiler's entry point, which the plugin, the link step and ferry-compile all call.
#pragma once

#include <vector>

#include "compiler/flatten/inliner.hpp"
#include "compiler/ir/layout.hpp"
#include "compiler/ir/loop_code.hpp"
#include "compiler/ir/optimizer.hpp"
#include "compiler/lower/find_updates.hpp"
#include "module/module.hpp"

namespace ferry::compiler {

struct compiled_loop {
  module::module code;
  std::vector<llvm::GlobalValue*> globals;  ///< whose addresses the runtime needs
  std::vector<store_position> updates;      ///< by their numbers
  bool calls_indirectly = false;            ///< so other files may have targets that this module lacks
};

/// Turns the loops of one translation unit into modules. It works on copies, and removes them when destroyed.
class loop_compiler {
 public:
  explicit loop_compiler(llvm::Module& host, loop_form form = loop_form::optimized);
  loop_compiler(const loop_compiler&) = delete;
  loop_compiler& operator=(const loop_compiler&) = delete;
  ~loop_compiler();

  /// `hooks` are in the order of module::hooks_of, for the loop's kind. `read_lowered` is given the loop after the last
  /// pass. Throws a refusal.
  compiled_loop compile(const loop_description& description, const std::vector<llvm::Function*>& hooks,
                        llvm::function_ref<void(loop_code&)> read_lowered = nullptr);
  /// Whether the last loop had an indirect call. This is known even if the loop was refused.
  bool has_called_indirectly() const { return inliner_.has_dispatched; }

 private:
  llvm::Module& host_;
  llvm::DenseSet<llvm::Function*> hosts_own_;
  optimizer optimizer_;
  inliner inliner_;
};

}  // namespace ferry::compiler
