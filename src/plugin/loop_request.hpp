#pragma once

// From the arguments of a ferry_embed_loop to a compiled loop, or to all the reasons why there is none. The plugin and
// the link step both take this way.

#include <llvm/IR/DebugInfoMetadata.h>

#include <optional>
#include <string>
#include <vector>

#include "compiler/compile_loop.hpp"

namespace ferry::compiler {

struct loop_request {
  /// `surroundings` describes the globals and the library's files.
  loop_request(llvm::ArrayRef<llvm::Constant*> arguments, const loop_description& surroundings);

  loop_description description;
  llvm::Function* on_host;  ///< null where the host runs the module too
  std::vector<llvm::Function*> hooks;
};

struct loop_fault {
  const llvm::DILocation* place;  ///< may be null
  std::string message;
};

struct loop_outcome {
  std::optional<compiled_loop> loop;
  std::vector<loop_fault> faults;  ///< in the order of their lines
  bool needs_other_files = false;  ///< they may have a callee's body or a call's targets, and `faults` is then empty
  std::string unseen_callee;       ///< the first
};

enum class build_stage : std::uint8_t { compiling, linking };

loop_outcome compile_request(loop_compiler& compiler, const loop_request& request, build_stage stage);

}  // namespace ferry::compiler
