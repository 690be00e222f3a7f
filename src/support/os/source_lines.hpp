#pragma once

// Finds the line of the program's source that an instruction came from.

#include <cstdint>
#include <string>

namespace ferry::runtime {

/// As "app.c:12", for an instruction of this process: the innermost line outside the system's headers. Without a line
/// table, or without binutils, it is the binary and an offset into it.
std::string source_line_of(std::uintptr_t instruction);

}  // namespace ferry::runtime
