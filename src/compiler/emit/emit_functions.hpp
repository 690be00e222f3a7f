#pragma once

#include "compiler/ir/loop_code.hpp"

namespace ferry::compiler {

/// Writes the hooks, lowered and analysed by now, as the module's text.
void emit_functions(loop_code& loop);

}  // namespace ferry::compiler
