#pragma once

// Runs ferry-compile as a child process.

#include <filesystem>
#include <string>
#include <string_view>

namespace ferry::source {

/// FERRY_COMPILER, or ferry-compile in the `bin` beside this library's folder.
std::filesystem::path compiler_path();

/// Runs it to its end, and returns what it wrote. Throws build_error, about `subject`, if it fails, crashes or takes
/// too long.
std::string run_compiler(std::string_view input, const std::string& subject);

}  // namespace ferry::source
