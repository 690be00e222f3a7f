#pragma once

#include <vector>

#include "compiler/analysis/buffers.hpp"

namespace ferry::compiler {

/// Marks each read-only buffer that the body loads from in place of a written one, as in `flip ? in[k] : out[i]`.
/// NVIDIA's compiler (13.0) merges two such loads. If either pointer is `restrict` and only read, the merged load goes
/// through a cache that does not see the iteration's own stores.
void mark_alternatives(loop_code& loop, const std::vector<traced_access>& accesses);

}  // namespace ferry::compiler
