#pragma once

// Which units the linker chose, and where their bitcode is.

#include <string>
#include <vector>

#include "link/linker_command.hpp"
#include "plugin/unit.hpp"

namespace ferry::link {

struct chosen_unit {
  std::uint64_t id = 0;
  compiler::unit_need need = compiler::unit_need::nothing;
  std::string bitcode;
};

/// From the notes of a program or a shared library, in the linker's order. They have no bitcode yet.
std::vector<chosen_unit> read_chosen_units(const std::string& output);

/// Looks for each one's bitcode in the link's objects and archives. A unit whose section was stripped gets none.
void read_bitcode(const linker_command& command, std::vector<chosen_unit>& units);

}  // namespace ferry::link
