#pragma once

#include "compiler/ir/loop_code.hpp"

namespace ferry::compiler {

/// Replaces loads from captured objects by scalars, where the offset is fixed and the loop never writes there.
void pass_scalars_by_value(loop_code& loop);

}  // namespace ferry::compiler
