#pragma once

// Makes a module of recorded code.

#include <vector>

#include "module/module.hpp"
#include "recorder/tape.hpp"

namespace ferry::recorder {

/// Its root is a word that the module does not use, then the parameters, and then a memory_range for each buffer.
module::module describe(const tape& steps, std::size_t parameters, const std::vector<recorded_buffer>& buffers,
                        const module::loop_traits& traits);

}  // namespace ferry::recorder
