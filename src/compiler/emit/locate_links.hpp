#pragma once

#include <vector>

#include "compiler/analysis/buffers.hpp"
#include "compiler/emit/values.hpp"

namespace ferry::compiler {

/// Turns the host's addresses in accesses to linked data into offsets in the device's copy. It runs after the analyses,
/// which reason about addresses.
///
/// Before: `linked[p + 8]; linked[p + 16]`
/// After:  `d = locate(p + 8, 16 bytes); if (d is missing) fail; linked[p + 8 + d]; linked[p + 16 + d]`
///
/// The fields of an object share a look-up, and a counted loop over an array has one before it starts.
void locate_links(loop_code& loop, const std::vector<traced_access>& accesses);

/// The text of a look-up.
std::string look_up_text(const llvm::CallInst& call, value_names& name);

}  // namespace ferry::compiler
