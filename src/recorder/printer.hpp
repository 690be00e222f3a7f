#pragma once

// Prints a tape as a module's hooks.

#include <string>

#include "recorder/tape.hpp"

namespace ferry::recorder {

/// The dialect's name for atomics on this type.
std::string atomic_kind(dtype type);

std::string text_of(const tape& steps);

}  // namespace ferry::recorder
