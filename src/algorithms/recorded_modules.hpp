#pragma once

#include "module/module.hpp"

namespace ferry::algorithms {

/// All that this process has recorded so far.
std::vector<module::module> recorded_modules();

}  // namespace ferry::algorithms
