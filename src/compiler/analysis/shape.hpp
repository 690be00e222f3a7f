#pragma once

#include "compiler/ir/loop_code.hpp"

namespace ferry::compiler {

/// Notes in the manifest what a skeleton needs to choose its form: index width, weight, and whether `op` commutes.
void describe_shape(loop_code& loop);

}  // namespace ferry::compiler
