#pragma once

#include <string>

#include "compiler/ir/instructions.hpp"
#include "compiler/ir/loop_code.hpp"
#include "compiler/lower/origins.hpp"

namespace ferry::compiler {

/// Refuses an access whose memory cannot be found from the closure, or that would change a pointer on the host.
void check_access(const loop_code& loop, const origin_analysis& origins, const memory_access& access);

[[noreturn]] void refuse_pointer_elements(const llvm::Instruction& at, const std::string& name);
[[noreturn]] void refuse_pointer_change(const llvm::Instruction& at, const std::string& name);

}  // namespace ferry::compiler
