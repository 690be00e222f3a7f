// The one kernel of a call of arrayfun: built at its first use, and then kept.
#pragma once

#include "lowering.hpp"

namespace ferry::ocl::arrayfun {

/// Runs the function for each element of `sizes`, to which the inputs broadcast. A mask comes back as bools.
std::vector<nd::array> run_kernel(const closure& function, const std::vector<octave_value>& inputs,
                                  const nd::shape& sizes, int outputs);

}  // namespace ferry::ocl::arrayfun
