#pragma once

// The items of a group take turns if only some of them may reach a barrier, or a function of their warp. The hook then
// always runs in stretches, as compiler/emit/hook_frame.hpp describes.

#include <algorithm>
#include <string_view>

#include "module/module.hpp"

namespace ferry::module {

inline constexpr std::string_view turns_need = "turns";

inline bool takes_turns(const hook_text& hooks) { return std::ranges::count(hooks.needs, turns_need) > 0; }

}  // namespace ferry::module
