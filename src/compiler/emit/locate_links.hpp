#pragma once

#include <vector>

#include "compiler/analysis/buffers.hpp"

namespace ferry::compiler {

/// Turns the host's addresses in accesses to linked data into offsets in the device's copy. It runs after the analyses,
/// which reason about addresses.
///
/// Before: `linked[p + 8]; linked[p + 16]`
/// After:  `s = segment of p + 8; if (s does not hold 16 bytes there) fail; d = distance of s;`
///         `linked[p + 8 + d]; linked[p + 16 + d]`
///
/// The fields of an object share a segment, and a counted loop over an array has one look-up before it starts.
void locate_links(loop_code& loop, const std::vector<traced_access>& accesses);

}  // namespace ferry::compiler
