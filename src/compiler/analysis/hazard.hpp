// Confirms a race that the linear forms of two accesses suggest, and puts it into words.
#pragma once

#include <cstdint>
#include <string>

#include "module/module.hpp"

namespace ferry::compiler {

/// Two accesses that meet `distance` iterations apart, if the loop is that long. If they are one, it updates a shared
/// place.
struct hazard {
  const module::access& write;
  const module::access& read;
  int dimension = 0;
  std::int64_t distance = 0;  ///< the reading iteration's index less the writing one's
};

/// Whether some iteration in the box is seen to read what another writes, whatever the scalars are.
bool is_proved(const hazard& suspect, const module::box& indices);

/// The cause and the cure.
std::string describe(const hazard& proved);

}  // namespace ferry::compiler
