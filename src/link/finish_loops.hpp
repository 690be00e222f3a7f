// Compiles the loops that waited for other files, once their units are merged.
#pragma once

#include "link/merge_units.hpp"

namespace ferry::link {

/// Compiles the program's waiting loops. Its code is then what the objects lack: each loop's embedded_module under the
/// symbol that the loop's object left weak, and the host's functions with atomic updates.
/// Returns false, after printing the reasons, if any loop is refused.
bool finish_loops(merged_program& program);

}  // namespace ferry::link
