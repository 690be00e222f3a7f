#pragma once

// Finds the accesses of recorded code.

#include <vector>

#include "module/module.hpp"
#include "recorder/tape.hpp"

namespace ferry::recorder {

/// Gives each of the module's buffers its accesses, and adds the scalars that they need. `is_vector` is by buffer.
void list_accesses(const tape& steps, module::module& code, const module::loop_traits& traits,
                   const std::vector<bool>& is_vector);

}  // namespace ferry::recorder
