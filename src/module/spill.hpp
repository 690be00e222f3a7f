#pragma once

// Spill memory takes the frames of a recursion that outgrows its private arrays. All iterations of a call share it, and
// take it a chunk at a time. It lies in the kernel's report, and runtime/kernels/reports.cl manages it.

#include <algorithm>
#include <string_view>

#include "module/module.hpp"

namespace ferry::module {

inline constexpr std::string_view spill_need = "spill";
/// A chunk's first word is the place of the last frame in the chunk before.
inline constexpr std::uint32_t spill_chunk_words = 512;

inline bool spills(const hook_text& hooks) { return std::ranges::count(hooks.needs, spill_need) > 0; }

}  // namespace ferry::module
