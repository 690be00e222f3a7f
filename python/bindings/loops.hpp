// Compiles the loops of parallel_for and parallel_reduce, and those that ferry.jit launches.
#pragma once

#include <memory>

#include "definitions.hpp"
#include "translated/loop.hpp"

namespace ferry::python {

/// Compiles a loop that to_loop gave for these slots. It needs no GIL.
std::unique_ptr<source::generated_loop> compile_loop(transpile::loop_translation made,
                                                     const std::vector<transpile::slot>& slots, bool has_other_way);

}  // namespace ferry::python
