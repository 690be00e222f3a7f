#pragma once

// Does the job of `cc -shared` for the C that Ferry generates, on a machine that has no C compiler.

#include <string>
#include <vector>

namespace ferry::frontend {

/// Writes the shared library to `path`. `flags` are Clang's. Throws a rejection.
void build_host_library(const std::string& source, std::vector<std::string> flags, const std::string& path);

}  // namespace ferry::frontend
