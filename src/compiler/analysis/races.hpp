#pragma once

#include <vector>

#include "compiler/analysis/buffers.hpp"
#include "compiler/ir/loop_code.hpp"

namespace ferry::compiler {

/// Refuses a body whose iterations are proved to depend on each other. Where the proof needs the loop's length, it
/// leaves a hazard in the manifest for the runtime to check.
void check_races(loop_code& loop, const std::vector<traced_access>& accesses);

}  // namespace ferry::compiler
