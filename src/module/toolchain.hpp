#pragma once

// Finds the Clang of an installation. One that was built from source uses the system's. A release has its own.

#include <filesystem>
#include <string>
#include <vector>

namespace ferry::module {

/// Clang's driver, and then the flags that lead it to the C and C++ libraries.
std::vector<std::string> clang_of(const std::filesystem::path& installation);

}  // namespace ferry::module
