#pragma once

// A bound on an iteration's cost that can be read without parsing its module. A short program that offers its loops
// would otherwise spend most of its time on modules that it never runs.

#include <cstdint>
#include <string_view>

#include "module/module.hpp"

namespace ferry::module {

inline constexpr std::string_view most_steps_key = "most_steps";

/// It counts the inner loops too, and is zero if the trips of one have no constant bound.
std::int64_t most_steps_of(const module& code);
/// The same, from a serialised module.
std::int64_t most_steps_in(std::string_view text);

}  // namespace ferry::module
