#pragma once

#include <cstdint>
#include <span>
#include <string>

#include "module/module.hpp"

namespace ferry::module {

/// Whether some iteration in the box is seen to read what another writes. The compiler asks too, without scalars.
bool is_proved(const module& code, const hazard& suspect, const box& indices, std::span<const std::uint64_t> scalars);

/// The cause and the cure.
std::string describe(const module& code, const hazard& proved);

}  // namespace ferry::module
