#pragma once

// Lets tests and tools see the modules that were made at run time.

#include "module/module.hpp"

namespace ferry::recorder {

/// Those that this process has recorded, and still keeps.
std::vector<module::module> recorded_modules();

}  // namespace ferry::recorder
