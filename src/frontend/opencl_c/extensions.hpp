#pragma once

// Keeps OpenCL C from seeing extensions that it could not use, so that it takes its own fallback.

#include <string>
#include <vector>

namespace ferry::frontend {

/// Lines to put before the user's text. `device_macros` are as in a request, and `standard` is the -cl-std option.
std::string hide_extensions(const std::vector<std::string>& device_macros, const std::string& standard);

}  // namespace ferry::frontend
