// Turns the loads and stores of a lowered loop into the manifest's buffers and accesses.
#pragma once

#include <vector>

#include "compiler/ir/instructions.hpp"
#include "compiler/ir/loop_code.hpp"

namespace ferry::compiler {

/// An instruction, and its entry in the manifest.
struct traced_access {
  memory_access code;
  const hook* in;
  int buffer;
  int number;  ///< none on the atomic way of an update, which touches what the plain way does
  module::update part_of;
};

/// The footprint_analysis::leaf_finder of a lowered hook.
std::optional<module::node> leaf_of(loop_code& loop, const llvm::Value& value);

/// Lists in the manifest each source that the hooks load from or store to, with its role and its footprint.
std::vector<traced_access> find_buffers(loop_code& loop);

}  // namespace ferry::compiler
