#pragma once

// Checks and sorts the build options that a user passes.

#include <string>
#include <vector>

#include "module/compile_request.hpp"

namespace ferry::frontend {

/// The user's options, sorted by where they go. Only known ones pass, since Clang's others load code and write files.
struct user_options {
  std::string macros;  ///< as directives
  std::string standard;
  std::vector<std::string> for_clang;
  std::vector<std::string> for_driver;
};

/// The name of the file that holds the macros, in a log.
inline constexpr const char* options_file = "/<options>";

/// Throws a rejection.
user_options read_options(const module::compile_request& request);

}  // namespace ferry::frontend
