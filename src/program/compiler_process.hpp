#pragma once

// Runs ferry-compile as a child process.

#include <string>
#include <string_view>

namespace ferry::source {

/// Runs it to its end, and returns what it wrote. Throws build_error, about `subject`, if it fails, crashes or takes
/// too long.
std::string run_compiler(std::string_view input, const std::string& subject);

}  // namespace ferry::source
